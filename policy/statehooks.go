package policy

import (
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A hookGrant is what the user's hooks may write in one root. A hook may run code that the agent wrote, as
// `npm test` does. So it gets only what looks like a log, and what its own text names.
type hookGrant struct {
	// places are the paths in the root that the hooks' commands and scripts name, and words all else in those.
	places []string
	words  map[string]bool
}

var (
	logName    = regexp.MustCompile(`[.-]log(\.[\w-]+)*$`)
	logsFolder = regexp.MustCompile(`(^|[/._-])logs?/`)
	// dataName is of a kind that nothing runs. Of those, journalName is of a kind that nobody writes by hand.
	dataName    = regexp.MustCompile(`\.(log|json|jsonl|ndjson|txt|csv|tsv|db|sqlite3?|lock|pid|tmp|state|cache|count)$`)
	journalName = regexp.MustCompile(`\.(jsonl|ndjson|lock|pid|tmp)$|\d{4}-?\d\d-?\d\d[^/]*$`)
	// startupName is of a kind that programs obey. A hook that names one does so to keep the agent from it.
	startupName = regexp.MustCompile(`(rc|profile|config|\.(conf|toml|ya?ml|ini|env|sh|py|[cm]?js|desktop|service))$|` +
		`(^|/)(\.git|\.ssh|\.gnupg|bin|autostart)/`)
)

func (k *keeping) decideForHook(a Attempt, name string) Decision {
	if a.By.Role != audit.AsHook || a.Access == Symlink {
		return Decision{}
	}
	owner, isNew := k.owners.of(name)
	isOwn := isNew && owner == audit.AsHook
	var why string
	switch {
	case isOwn || a.Access == Folder && a.Effect == Makes:
		why = "its own files"
	case a.Access == Folder || startupName.MatchString(name):
	case logName.MatchString(path.Base(name)) && path.Ext(name) != ".md", isLog(name, a.Effect):
		why = "logs"
	default:
		why = k.hooks.placeOf(name, a.Effect)
	}
	if why == "" {
		return Decision{}
	}
	return saved(audit.RuleHook, why)
}

func isLog(name string, effect Effect) bool {
	return logsFolder.MatchString(name) && isData(name, effect)
}

// isData reports whether a file is harmless to write, and no document that would lose something by it.
func isData(name string, effect Effect) bool {
	return dataName.MatchString(name) && (effect == Makes || journalName.MatchString(name))
}

// placeOf returns the place that lets a hook write name, or "".
func (g *hookGrant) placeOf(name string, effect Effect) string {
	if database, isSidecar := paths.SQLiteDatabase(name); isSidecar {
		name = database
	}
	for _, place := range g.places {
		// A script may add a date, or the suffix of a temporary, to what it spells out.
		isVariant := strings.HasPrefix(name, place) && !strings.Contains(name[len(place):], "/")
		isBelow := paths.Within(name, place)
		if name == place || isBelow && g.words[path.Base(name)] || (isBelow || isVariant) && isData(name, effect) {
			return place
		}
	}
	return ""
}

func newHookGrant(root, home string, clients []client.Presence) hookGrant {
	g := hookGrant{words: map[string]bool{}}
	var texts []string
	for _, c := range clients {
		for _, hook := range c.HookCommands {
			texts = append(texts, hook.Text)
			for _, script := range hook.Scripts {
				texts = append(texts, textOf(script))
			}
		}
	}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		for _, word := range fileWord.FindAllString(text, -1) {
			g.words[word] = true
		}
		for _, place := range placesIn(text, home) {
			if rel, inside := paths.Relative(resolved(place), root); inside && rel != "." {
				g.places = append(g.places, rel)
			}
		}
	}
	slices.Sort(g.places)
	g.places = slices.Compact(g.places)
	return g
}

var (
	fileWord = regexp.MustCompile(`[\w.@+-]+`)
	// homePath is the home folder as shells, Python and JavaScript spell it, and the names that are joined to it.
	homePath = regexp.MustCompile(`(?:~|\bHOME\b|\bhome(?:dir)?\(\))((?:["'\x60\])}!]*` +
		`(?:/["']?|\s*[,/+]\s*f?["'\x60]/?|\.joinpath\(["'])[\w.@+-]+)+)`)
)

// placesIn returns the paths in the home folder that a command or a script spells out.
func placesIn(text, home string) (places []string) {
	if home == "" {
		return nil
	}
	text = strings.ReplaceAll(text, home+"/", "~/")
	for _, match := range homePath.FindAllStringSubmatch(text, -1) {
		joined := strings.NewReplacer(".joinpath(", "/", ` f"`, "/", ` f'`, "/", "+", "/").Replace(match[1])
		places = append(places, path.Join(append([]string{home}, fileWord.FindAllString(joined, -1)...)...))
	}
	return places
}

// textOf returns the start of a script, or "" for a program that is compiled or cannot be read.
func textOf(script string) string {
	const maxBytes, headBytes = 256 << 10, 512
	var text []byte
	_ = client.UseRegular("/", resolved(script), func(_ string, file *os.File) (err error) {
		head, err := io.ReadAll(io.LimitReader(file, headBytes))
		if err == nil && !slices.Contains(head, 0) {
			text, err = io.ReadAll(io.LimitReader(file, maxBytes))
			text = append(head, text...)
		}
		return err
	})
	return string(text)
}
