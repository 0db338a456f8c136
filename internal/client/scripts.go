package client

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

var (
	// A launcher is a word that comes before the script that it runs.
	launcher = regexp.MustCompile(`^((ba|da|z|k|fi|pw)?sh|python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|lua|` +
		`Rscript|java|go|swift|source|\.|eval|env|exec|command|time|timeout|nice|nohup|setsid|stdbuf|sudo|xargs|` +
		`uvx?|poetry|pipenv|pdm|hatch|bundle|mise|npx|bunx|npm|pnpm|yarn|run)$`)
	// An option is a launcher's own word: a flag, an assignment or a duration.
	option = regexp.MustCompile(`^([-+].*|\w+=.*|[\d.]+[smhd]?|\{\})$`)
	// takesValue has the launchers' flags whose value is the next word, and is not the script.
	takesValue = regexp.MustCompile(`^([-+][a-z]*o|-[rWXI]|--(require|import|loader|with|from|python|package|project|` +
		`config|env-file|signal))$`)
	// readsProgram has the tools whose -f names a program.
	readsProgram = regexp.MustCompile(`^([gm]?awk|sed|jq|make|just)$`)
	scriptName   = regexp.MustCompile(`[\w./-]+\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|lua|ps1)\b`)
	installed    = regexp.MustCompile(`/(node_modules|\.?venv)/`)
)

// CommandsOf returns the commands of the hooks among controls.
func CommandsOf(controls []Control) (commands []string) {
	for _, control := range controls {
		if control.Hook != nil {
			commands = append(commands, control.Hook.Command)
		}
	}
	return commands
}

// ScriptsOf returns the files that commands run when the client starts them in the launch's folder, but not
// those that they only work on. The variables, as NAME=value, are those that the client adds to its own.
func (l Launch) ScriptsOf(commands []string, variables ...string) (scripts []string) {
	// A word that begins with $PWD is tried from the folder of its own command.
	getenv := l.With(variables...).With("PWD=" + shell.Unknown).Getenv
	for _, command := range commands {
		f := scriptFinder{project: l.Dir, dir: l.Dir, getenv: getenv}
		f.script(command, 0)
		scripts = append(scripts, f.found...)
	}
	return slices.Compact(scripts)
}

// A scriptFinder follows one command.
type scriptFinder struct {
	// dir is where the command has gone from the project.
	project, dir string
	getenv       func(name string) string
	found        []string
}

func (f *scriptFinder) script(text string, depth int) {
	const maxDepth = 4
	if depth > maxDepth {
		return
	}
	for _, argv := range shell.Expanded(text, f.getenv) {
		if argv[0] != "cd" && argv[0] != "pushd" {
			f.command(argv, depth)
		} else if places := f.places(argv[len(argv)-1]); len(places) > 0 {
			f.dir = places[0]
		}
	}
}

func (f *scriptFinder) command(argv []string, depth int) {
	// An unknown program may be a launcher too, and a file that can be run is seldom just worked on.
	defer func() {
		for _, word := range argv[1:] {
			f.addOwnProgram(word)
		}
	}()
	for i, word := range argv {
		previous := argv[max(i-1, 0)]
		switch {
		case i > 0 && previous == "-m":
			module := strings.ReplaceAll(word, ".", "/")
			f.add(module+".py", isFile)
			f.add(module+"/__main__.py", isFile)
			return
		case i > 0 && takesValue.MatchString(previous) && !option.MatchString(word):
			f.add(word, isFile)
		case launcher.MatchString(path.Base(word)) && !strings.ContainsAny(word, ";&|\n"):
			f.addOwnProgram(word)
		case i > 0 && option.MatchString(word):
			if _, value, found := strings.Cut(word, "="); found && scriptName.MatchString(value) {
				f.add(value, isFile)
			}
		default:
			f.program(argv[i:], i > 0, depth)
			return
		}
	}
}

// program takes the first word that is not a launcher's, and those after it.
func (f *scriptFinder) program(argv []string, isLaunched bool, depth int) {
	word := argv[0]
	if at := slices.Index(argv, "-f"); at > 0 && at+1 < len(argv) && readsProgram.MatchString(path.Base(word)) {
		f.add(argv[at+1], isFile)
	}
	isPath := strings.Contains(word, "/") || isLaunched && scriptName.FindString(word) == word
	switch {
	case (isPath || isLaunched) && f.add(word, isFile):
	case strings.ContainsAny(word, " \t\n;(") && !isDir(path.Dir(paths.Absolute(f.dir, word)), f.dir):
		// It is code, for a shell or for another interpreter.
		f.script(word, depth+1)
		for _, name := range scriptName.FindAllString(word, -1) {
			if strings.Contains(word, name+`'`) || strings.Contains(word, name+`"`) {
				f.add(name, isFile)
			}
		}
	case isPath:
		// One that is missing would run as soon as it was made.
		f.add(word, func(file string) bool { return !paths.Within(f.project, file) })
	default:
		f.addFromPath(word)
	}
}

func (f *scriptFinder) addFromPath(name string) {
	for _, folder := range filepath.SplitList(f.getenv("PATH")) {
		if file := paths.Absolute(f.dir, filepath.Join(folder, name)); isExecutable(file) {
			if !installed.MatchString(file) {
				f.found = append(f.found, file)
			}
			return
		}
	}
}

// add takes the files that word may stand for and that fit, and reports whether there were any.
func (f *scriptFinder) add(word string, fits func(file string) bool) bool {
	files := slices.DeleteFunc(f.places(word), func(file string) bool { return !fits(file) })
	f.found = append(f.found, files...)
	return len(files) > 0
}

// places returns the paths that word may stand for. What only running the command would
// tell, such as $(git rev-parse --show-toplevel), is tried as each folder that it is likely to be.
func (f *scriptFinder) places(word string) (places []string) {
	unknown := strings.LastIndex(word, shell.Unknown)
	if unknown < 0 {
		return f.matches(f.dir, word, true)
	}
	tail := strings.TrimLeft(word[unknown+len(shell.Unknown):], "/")
	folders := []string{f.dir, f.project}
	if repository, found := git.Find(f.project); found {
		folders = append(folders, repository.Worktree)
	}
	if home := f.getenv("HOME"); home != "" && tail != "" {
		folders = append(folders, home)
	}
	for _, folder := range slices.Compact(folders) {
		places = append(places, f.matches(folder, tail, false)...)
	}
	return places
}

func (f *scriptFinder) matches(dir, name string, mayBeMissing bool) []string {
	file := paths.Absolute(dir, name)
	if _, err := os.Lstat(file); err == nil {
		return []string{file}
	}
	if matches, _ := filepath.Glob(file); len(matches) > 0 || !mayBeMissing {
		return matches
	}
	return []string{file}
}

// addOwnProgram leaves out an interpreter that is installed in the project, which must stay replaceable.
func (f *scriptFinder) addOwnProgram(word string) {
	if strings.Contains(word, "/") {
		f.add(word, func(file string) bool {
			return paths.Within(file, f.project) && isExecutable(file) && !installed.MatchString(file)
		})
	}
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

func isExecutable(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// isDir reports whether name is a folder other than start.
func isDir(name, start string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir() && name != start
}
