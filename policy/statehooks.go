package policy

import (
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A hookGrant is what the user's hooks may write in one root. A hook may run code that the agent wrote, as
// `npm test` does. So it gets only what looks like a log, and what its own text names. docs/clients/hooks.md has more.
type hookGrant struct {
	// places are the paths in the root that the hooks' commands and scripts spell out. words are all their words.
	places []string
	words  map[string]bool
	// days are the dates around the run's start, as names spell them.
	days []string
}

var (
	logName    = regexp.MustCompile(`\.log(\.([\d-]+|old|tmp))*$`)
	logsFolder = regexp.MustCompile(`(^|[/._-])logs?/`)
	// dataName is of a kind that nothing runs. Of those, journalName is of a kind that nobody writes by hand.
	dataName    = regexp.MustCompile(`\.(json|jsonl|ndjson|txt|csv|tsv|db|sqlite3?|lock|pid|tmp|state|cache|count)$`)
	journalName = regexp.MustCompile(`\.(jsonl|ndjson|lock|pid|tmp)$`)
	// obeyedName is of a kind that programs obey. A hook that names one does so to keep the agent from it.
	obeyedName = regexp.MustCompile(`(^|/)(\.git|\.ssh|\.gnupg|bin|autostart)/|` +
		`(rc|profile|config|settings|credentials)(\.json)?$|` +
		`\.(conf|toml|ya?ml|ini|env|xml|properties|pem|key|sh|py|[cm]?[jt]s|desktop|service)$`)
)

func (k *keeping) decideForHook(a Attempt, name string) Decision {
	switch {
	case a.By.Role != audit.AsHook || a.Access == Symlink:
	case k.isHooks(name) || a.Access == Folder && a.Effect == Makes:
		return saved(audit.RuleHook, "files")
	case a.Access == Folder || obeyedName.MatchString(name):
	case logName.MatchString(name), logsFolder.MatchString(name) && k.hooks.isData(name, a.Effect):
		return saved(audit.RuleHook, "logs")
	case slices.ContainsFunc(k.hooks.places, func(place string) bool { return k.leadsTo(place, name, a.Effect) }):
		return saved(audit.RuleHook, "files")
	}
	return Decision{}
}

func (k *keeping) isHooks(name string) bool {
	owner, isNew := k.owners.of(name)
	return isNew && owner == audit.AsHook
}

// isData reports whether a file is harmless to write, and no document that could lose by it.
func (g *hookGrant) isData(name string, effect Effect) bool {
	return dataName.MatchString(name) && (effect == Makes || journalName.MatchString(name) || g.isDated(name))
}

func (g *hookGrant) isDated(name string) bool {
	return slices.ContainsFunc(g.days, func(day string) bool { return strings.Contains(path.Base(name), day) })
}

// leadsTo reports whether a script that spells out place can be taken to mean name.
func (k *keeping) leadsTo(place, name string, effect Effect) bool {
	if database, isSidecar := paths.SQLiteDatabase(name); isSidecar {
		name = database
	}
	rest, found := strings.CutPrefix(name, place)
	switch {
	case !found || rest == "":
		return found
	case rest[0] != '/':
		// It may add a date, or the suffix of a temporary.
		return !strings.Contains(rest, "/") && k.hooks.isData(name, effect)
	}
	for folder := path.Dir(name); folder != place; folder = path.Dir(folder) {
		if !k.hooks.words[path.Base(folder)] && !k.hooks.isDated(folder) && !k.isHooks(folder) {
			return false
		}
	}
	return k.hooks.words[path.Base(name)] || k.hooks.isData(name, effect)
}

func newHookGrant(root, home string, clients []client.Presence) hookGrant {
	g := hookGrant{words: map[string]bool{}}
	for _, days := range []int{-1, 0, 1} {
		day := time.Now().AddDate(0, 0, days)
		g.days = append(g.days, day.Format(time.DateOnly), day.Format("20060102"))
	}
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
	// nextArgument is where a call's next argument follows the path: after a bracket or an extension, or as a mode.
	nextArgument = regexp.MustCompile(`(\w)["'\x60]\),.*|(\w\.\w+)["'\x60],.*|,\s*["'][awrx][bt+]*$`)
)

// placesIn returns the paths in the home folder that a command or a script spells out.
func placesIn(text, home string) (places []string) {
	if home == "" {
		return nil
	}
	text = strings.ReplaceAll(text, home+"/", "~/")
	for _, match := range homePath.FindAllStringSubmatch(text, -1) {
		joined := strings.NewReplacer(".joinpath(", "/", ` f"`, "/", ` f'`, "/", "+", "/").
			Replace(nextArgument.ReplaceAllString(match[1], "$1$2"))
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
