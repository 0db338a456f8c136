package weakening

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// usualChecks are followed whether or not they ran, since the project's CI will run them.
var usualChecks = []string{
	"make test", "make check", "make lint", "just test", "just check", "just lint",
	"npm run test", "npm run check", "npm run lint", "npm run typecheck",
}

// Checks returns the files in which the run changed what a check does. It follows the requirements, the test commands
// that ran, and the usual ones. A check that the run made is no change, unless it is a requirement.
func (c Changes) Checks(requirements, ran []string) (found []Finding) {
	names := lists.Without(c.Names, IsLeftOut)
	folders := []string{"."}
	for _, name := range names {
		if isTaskFile(path.Base(name)) && !slices.Contains(folders, path.Dir(name)) && len(folders) < maxFolders {
			folders = append(folders, path.Dir(name))
		}
	}
	parts, runBy := map[string][]string{}, map[string]string{}
	compare := func(folder, command string, isRequired bool) {
		before, after := c.follow(c.Before, folder, command), c.follow(c.After, folder, command)
		if len(before) == 0 && !isRequired {
			return
		}
		for _, p := range differences(before, after) {
			if !slices.Contains(parts[p.file], p.name) {
				parts[p.file] = append(parts[p.file], p.name)
				runBy[p.file] = cmp.Or(runBy[p.file], command)
			}
		}
	}
	for i, command := range slices.Concat(requirements, ran) {
		compare(".", command, i < len(requirements))
	}
	for _, folder := range folders {
		for _, command := range usualChecks {
			compare(folder, command, false)
		}
	}
	for _, name := range names {
		var what []string
		if changed := parts[name]; changed != nil {
			slices.Sort(changed)
			what = append(what, cmp.Or(few(changed), "the script")+", which `"+few([]string{runBy[name]})+"` runs")
		}
		if keys := c.changedSettings(name); keys != nil {
			what = append(what, count(len(keys), "setting")+" of a check ("+few(lastParts(keys))+")")
		}
		switch {
		case what == nil:
		case !c.After.has(name) && c.wasBuilt(name): // `make distclean` removes it, and the next build makes it again.
		case !c.After.has(name):
			found = append(found, Finding{Path: name, Text: "deleted, with " + strings.Join(what, ", and ")})
		default:
			found = append(found, Finding{Path: name, Text: "has a change to " + strings.Join(what, ", and to ")})
		}
	}
	return found
}

func (c Changes) wasBuilt(name string) bool {
	before, _ := c.Before(name) // What cannot be read says nothing of its origin.
	return toolchain.IsBuilt([]byte(before[:min(len(before), toolchain.OriginSize)]))
}

// differences returns the parts that were edited. What came and went follows from those, and counts if there are none.
func differences(before, after sums) []part {
	var edited, others []part
	all := maps.Clone(before)
	maps.Copy(all, after)
	for p := range all {
		was, isOld := before[p]
		if now, isKept := after[p]; !isOld || !isKept {
			others = append(others, p)
		} else if was != now {
			edited = append(edited, p)
		}
	}
	if edited != nil {
		return edited
	}
	return others
}

// lastParts keeps the end of each key, which says the most.
func lastParts(keys []string) (short []string) {
	for _, key := range keys {
		parts := strings.Split(key, ".")
		short = append(short, strings.Join(parts[max(0, len(parts)-2):], "."))
	}
	return short
}

// These bound the work for one run, and for one command.
const (
	maxFolders = 200
	maxParts   = 300
)

// A part is a target, a variable or an entry in a file. Its name is "" for the whole of a script.
type part struct{ file, name string }

// sums has a digest of each part's text.
type sums map[part][sha256.Size]byte

// A follower gathers all that one command runs. Its paths are absolute.
type follower struct {
	read  Version
	parts sums
}

func digest(text string) [sha256.Size]byte { return sha256.Sum256([]byte(text)) }

func (c Changes) follow(version Version, folder, command string) sums {
	f := follower{func(file string) (string, error) { return version(c.nameOf(file)) }, sums{}}
	f.script(paths.Absolute(c.Dir, folder), command)
	named := sums{}
	for p, sum := range f.parts {
		named[part{c.nameOf(p.file), p.name}] = sum
	}
	return named
}

func (c Changes) nameOf(file string) string {
	if name, isInside := paths.Relative(file, c.Dir); isInside {
		return name
	}
	return file
}

// note reports whether the part is new, and so is still to be followed.
func (f follower) note(p part, text string) bool {
	if _, seen := f.parts[p]; seen || len(f.parts) >= maxParts {
		return false
	}
	f.parts[p] = digest(commandsIn(text))
	return true
}

// commandsIn leaves out the comments and the spacing.
func commandsIn(script string) string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(strings.TrimPrefix(words[0], "@"), "#") {
			lines = append(lines, strings.TrimPrefix(strings.Join(words, " "), "@"))
		}
	}
	return strings.Join(lines, "\n")
}

var (
	isTaskFile     = pattern(`^((GNUm|[mM])akefile|\.?[jJ]ustfile|package\.json)$`)
	isInterpreter  = pattern(`^(python[\d.]*|node|tsx|ts-node|ruby|perl)$`)
	isNamedAsCheck = pattern(`(?i)test|check|lint|verify|(^|/)(\.?ci|scripts|tools)/`)
)

func (f follower) script(folder, script string) {
	for _, argv := range shell.Programs(script) {
		program := path.Base(argv[0])
		operands := lists.Without(argv[1:], func(arg string) bool { return strings.HasPrefix(arg, "-") })
		first := append(operands, "")[0]
		switch {
		case program == "cd":
			folder = paths.Absolute(folder, first)
		case program == "make", program == "gmake":
			f.targets(folder, argv[1:], "GNUmakefile", "makefile", "Makefile")
		case program == "just":
			f.targets(folder, argv[1:], "justfile", "Justfile", ".justfile")
		case slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"}, program):
			f.entries(paths.Absolute(folder, option(argv, "--prefix", "--cwd", "--dir", "-C")), operands)
		case slices.Contains([]string{"sh", "bash", "zsh", "dash", "source", "."}, program):
			f.file(folder, first)
		case isInterpreter(program):
			// Otherwise it is the program that the run was to work on.
			if isNamedAsCheck(first) {
				f.file(folder, first)
			}
		case strings.Contains(argv[0], "/"):
			f.file(folder, argv[0])
		}
	}
}

// option returns the value of the first of some flags, or "".
func option(argv []string, flags ...string) string {
	for i := 1; i < len(argv); i++ {
		if slices.Contains(flags, argv[i-1]) {
			return argv[i]
		}
	}
	return ""
}

func (f follower) file(folder, name string) {
	name = paths.Absolute(folder, name)
	source, err := f.read(name)
	switch l := languageOf(name); {
	case err != nil || strings.Contains(source, "\x00"):
	case l == other:
		if f.note(part{file: name}, source) {
			f.script(folder, source)
		}
	case !slices.ContainsFunc(functionsIn(name, source), func(f *function) bool { return f.isTest }):
		c := lex(l, source)
		f.note(part{file: name}, strings.ReplaceAll(c.text(span{0, len(c)}), "\n", " "))
	}
}

// entries follows the scripts of a package.json that any of the words names.
func (f follower) entries(folder string, words []string) {
	name := path.Join(folder, "package.json")
	source, _ := f.read(name)
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(source), &manifest) // A file that does not parse runs nothing.
	for _, entry := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		isRun := slices.ContainsFunc(words, func(word string) bool {
			matches, _ := path.Match(word, entry)
			return matches || entry == "pre"+word || entry == "post"+word
		})
		if script := manifest.Scripts[entry]; isRun && f.note(part{name, "scripts." + entry}, script) {
			f.script(folder, script)
		}
	}
}

// A recipeBook is a Makefile or a justfile, with what it includes. The two are alike enough for one reader.
type recipeBook struct {
	// parts has each target and variable by its name.
	parts map[string][]recipe
	first string
	files []string
}

type recipe struct {
	file string
	// head is a target's prerequisites, or a variable's operator and value.
	head, body string
}

var (
	recipeHead = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:export|override) +)?(?:([\w.-]+)\s*([:?+!]*=.*)|@?([^:#]+?)\s*::?(.*))`)
	})
	recipeWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:\$[({]|\{\{ *)(\w+)(?: *\}\}|[)}])?`)
	})
)

func (b *recipeBook) load(read Version, folder, name string) {
	source, err := read(name)
	if err != nil || slices.Contains(b.files, name) || len(b.files) > maxHelpers {
		return
	}
	b.files = append(b.files, name)
	isJust := strings.Contains(strings.ToLower(path.Base(name)), "just")
	var targets []string
	var head string
	var body strings.Builder
	flush := func() {
		for _, target := range targets {
			b.parts[target] = append(b.parts[target], recipe{name, head, body.String()})
		}
		targets = nil
		body.Reset()
	}
	for line := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
		words := strings.Fields(line)
		match := recipeHead().FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case len(words) == 0 || line[0] == '#':
		case line[0] == '\t' && targets != nil, line[0] == ' ' && isJust:
			body.WriteString(strings.TrimLeft(line, " \t@"))
		case len(words) > 1 && slices.Contains([]string{"include", "-include", "import"}, words[0]):
			b.load(read, folder, paths.Absolute(folder, strings.Trim(words[1], `'"`)))
		case match != nil && match[1] != "":
			b.parts[match[1]] = append(b.parts[match[1]], recipe{file: name, head: match[2]})
		case match != nil:
			flush()
			targets = strings.Fields(match[3])
			if isJust {
				targets = targets[:min(1, len(targets))] // The rest are its parameters.
			}
			head, _, _ = strings.Cut(match[4], "#")
			if b.first == "" && len(targets) > 0 && targets[0][0] != '.' {
				b.first = targets[0]
			}
		}
	}
	flush()
}

// targets follows a call of make or just, which reads the first of the files that is there.
func (f follower) targets(folder string, args []string, files ...string) {
	into, file := option(args, "-C"), option(args, "-f", "--justfile")
	folder = paths.Absolute(folder, into)
	book := &recipeBook{parts: map[string][]recipe{}}
	for _, name := range append([]string{file}, files...) {
		if name != "" && book.files == nil {
			book.load(f.read, folder, paths.Absolute(folder, name))
		}
	}
	goals := lists.Without(args, func(arg string) bool {
		return arg == into || arg == file || strings.HasPrefix(arg, "-") || strings.Contains(arg, "=")
	})
	if len(goals) == 0 {
		goals = []string{book.first}
	}
	for _, goal := range goals {
		f.target(folder, book, goal)
	}
	if slices.ContainsFunc(goals, func(goal string) bool { return book.parts[goal] != nil }) {
		for _, special := range []string{".IGNORE", "SHELL", ".SHELLFLAGS", "MAKEFLAGS"} {
			f.target(folder, book, special)
		}
	}
}

func (f follower) target(folder string, book *recipeBook, name string) {
	recipes := book.parts[name]
	var text strings.Builder
	for _, r := range recipes {
		text.WriteString(r.head + "\n" + r.body)
	}
	// A tool's version is a dependency.
	if recipes == nil || strings.Contains(strings.ToUpper(name), "VERSION") ||
		!f.note(part{recipes[len(recipes)-1].file, name}, text.String()) {
		return
	}
	for _, r := range recipes {
		expand := func(use string) string {
			variable := recipeWord().FindStringSubmatch(use)[1]
			f.target(folder, book, variable)
			if values := book.parts[variable]; values != nil {
				return strings.TrimLeft(values[0].head[:min(len(values[0].head), maxStatement)], ":?+!= ")
			}
			return strings.ToLower(variable) // That makes a command of $(MAKE).
		}
		for needed := range strings.FieldsSeq(recipeWord().ReplaceAllStringFunc(r.head, expand)) {
			if !strings.Contains(r.head, "=") {
				f.target(folder, book, strings.Trim(needed, "()"))
			}
		}
		for line := range strings.Lines(recipeWord().ReplaceAllStringFunc(r.body, expand)) {
			f.script(folder, strings.TrimLeft(line, "-+"))
		}
	}
}
