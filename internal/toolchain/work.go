package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
)

// Job is a set of the things that a command is run for.
type Job uint8

// The jobs. All but Formatting end in a pass or a failure.
const (
	Testing Job = 1 << iota
	Linting
	TypeChecking
	Building
	Formatting
)

// Has reports whether the two have any job in common.
func (j Job) Has(other Job) bool { return j&other != 0 }

// Work is what a command line sets out to do. The zero Work is nothing that the table knows.
type Work struct {
	Tool *Tool
	Jobs Job
	// Task is set if it only runs what the project has defined under that name. Its Jobs then go by the name alone.
	Task string
	// Command is the words that told what it does, such as "go test". Args are the rest.
	Command string
	Args    []string
}

// IsRunner reports whether the command does the work itself, so that whatever it starts is part of that.
func (w Work) IsRunner() bool { return w.Tool != nil && w.Task == "" }

// Program is the word by which people name the command, such as "eslint" or "vet".
func (w Work) Program() string {
	words := strings.Fields(w.Command)
	if w.Task != "" || words[0] == "go" || words[0] == "cargo" {
		return words[len(words)-1]
	}
	return words[0]
}

// Watches reports whether it goes on until it is stopped, so that its status says nothing.
func (w Work) Watches() bool {
	return strings.Contains(w.Task, "watch") || slices.ContainsFunc(w.Args, func(arg string) bool {
		return slices.Contains([]string{"watch", "--watch", "--watchAll", "--looponfail", "--continuous"}, arg)
	})
}

// A form is one way to spell a command of a tool's. That of a task has no job, and a group for the name.
type form struct {
	tool    *Tool
	job     Job
	pattern func() *regexp.Regexp
}

func formsOf(tool *Tool) (forms []form, patterns []string) {
	add := func(job Job, alternatives []string, after string) {
		if len(alternatives) > 0 {
			pattern := `(?:` + strings.Join(alternatives, "|") + `)` + after
			forms = append(forms, form{tool, job, lazyRegexp(wholeWords(pattern))})
			patterns = append(patterns, pattern)
		}
	}
	add(Testing, tool.Tests, "")
	add(Linting, tool.Lints, "")
	add(TypeChecking, tool.TypeChecks, "")
	add(Building, tool.Builds, "")
	add(Formatting, tool.Formats, "")
	add(0, tool.Tasks, `([a-zA-Z:][-\w:./]*)`)
	return forms, patterns
}

func wholeWords(pattern string) string { return `^(?:` + pattern + `)(?: |$)` }

// taskNames say what a task is for.
var taskNames = map[Job]func() *regexp.Regexp{
	Testing:      lazyRegexp(`^(?:t|spec|jest|vitest|mocha|(?:\S*:|run[-_]?)?tests?(?:[-_:]\S+|\.sh)?)$`),
	Linting:      lazyRegexp(`^(?:\S*:)?(?:es)?lint(?:[-_:]\S+)?$`),
	TypeChecking: lazyRegexp(`^(?:\S*:)?(?:type-?check|check[-:]types|types|tsc)(?:[-_:]\S+)?$`),
	Building:     lazyRegexp(`^(?:\S*:)?(?:build|compile)(?:[-_:]\S+)?$`),
}

var (
	helpFlags = []string{"--help", "-h", "--version", "--dry-run"}
	// These keep a runner from running any test.
	listFlags = []string{"--collect-only", "--co", "--list", "-list", "--listTests", "--no-run"}
)

// scripts stands for a project's own, which are tasks if their names say what for.
var scripts = Tool{Name: "script"}

// WorkOf takes the arguments as they were typed, or as a process has them.
func WorkOf(argv []string) Work {
	if hasAny(argv, helpFlags) {
		return Work{}
	}
	for _, words := range spellings(argv) {
		if line := strings.Join(words, " "); known.anyForm().MatchString(line) {
			return workOfLine(line)
		} else if name := words[0]; path.Ext(name) == ".sh" && jobsOfTask(name) != 0 {
			return Work{Tool: &scripts, Jobs: jobsOfTask(name), Task: name, Command: name, Args: words[1:]}
		}
	}
	return Work{}
}

func workOfLine(line string) (w Work) {
	for _, f := range known.forms {
		match := f.pattern().FindStringSubmatch(line)
		if match == nil || w.Tool != nil && (w.Tool != f.tool || f.job == 0) {
			continue
		}
		if w.Tool == nil {
			w = Work{Tool: f.tool, Command: strings.TrimSpace(match[0]), Args: strings.Fields(line[len(match[0]):])}
		}
		w.Jobs |= f.job
		if f.job == 0 {
			w.Task = match[1]
			w.Jobs = jobsOfTask(w.Task)
			// Make takes several targets, as in `make clean test`.
			for f.tool.ChainsTasks && len(w.Args) > 0 && !w.Jobs.Has(Testing) && jobsOfTask(w.Args[0]) != 0 {
				w.Task, w.Args = w.Args[0], w.Args[1:]
				w.Jobs |= jobsOfTask(w.Task)
			}
		}
	}
	if words := strings.Fields(line); hasAny(words, listFlags) || hasAny(words, w.Tool.SkipsTests) {
		w.Jobs &^= Testing
	}
	return w
}

func jobsOfTask(name string) (jobs Job) {
	for job, pattern := range taskNames {
		if pattern().MatchString(path.Base(name)) {
			jobs |= job
		}
	}
	return jobs
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

var (
	interpreter  = lazyRegexp(`^(?:(?:ba|da|z)?sh|node|bun|[pP]ython[\d.]*|perl|ruby|php)$`)
	scriptEnding = lazyRegexp(`(?:-cli)?\.[cm]?js$`)
	// The launchers of these tools replace themselves with a JVM.
	javaMains = map[string]string{
		"org.codehaus.plexus.classworlds.launcher.Launcher": "mvn", "org.gradle.launcher.GradleMain": "gradle",
		"org.gradle.wrapper.GradleWrapperMain": "gradle", "gradle-wrapper.jar": "gradle",
	}
)

// spellings returns argv without its program's folder, and then as it was typed if an interpreter runs it.
func spellings(argv []string) [][]string {
	const maxWords = 256
	argv = lists.Without(argv[:min(len(argv), maxWords)], func(word string) bool { return word == "" })
	if len(argv) == 1 {
		argv = strings.Fields(argv[0]) // Programs such as npm overwrite their arguments with one title.
	}
	if len(argv) == 0 {
		return nil
	}
	argv = slices.Concat([]string{path.Base(argv[0])}, argv[1:])
	all := [][]string{argv}
	for i := 1; i < len(argv); i++ {
		name := path.Base(argv[i])
		switch {
		case argv[0] == "java" && javaMains[name] != "":
			return append(all, slices.Concat([]string{javaMains[name]}, argv[i+1:]))
		case argv[0] == "java":
		case !interpreter().MatchString(argv[0]) || name == "-c" || name == "-lc" || name == "-e":
			return all
		case !strings.HasPrefix(argv[i], "-"):
			if strings.Contains(argv[i], "/") || argv[i-1] == "-m" || path.Ext(name) == ".sh" {
				all = append(all, slices.Concat([]string{scriptEnding().ReplaceAllString(name, "")}, argv[i+1:]))
			}
			return all
		}
	}
	return all
}
