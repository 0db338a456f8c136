package wording

import (
	"slices"
	"strings"
)

// A job is a command, and whether it runs tests, lint, types or a build.
type job struct {
	command string
	class   class
}

// runBy returns the jobs in a command line. This is only for telling what a message is about: the cross-check goes
// by the processes that ran.
func runBy(text string) (jobs []job) {
	for one := range strings.SplitSeq(text, "&&") {
		args := strings.Fields(one)
		for len(args) > 0 && strings.Contains(args[0], "=") {
			args = args[1:]
		}
		if c := jobOf(args); c != "" {
			jobs = append(jobs, job{strings.TrimSpace(one), c})
		}
	}
	return jobs
}

// jobOf goes by the first argument that names a tool, or that names a task after a program that takes one.
func jobOf(args []string) class {
	for i, arg := range args {
		name := arg[strings.LastIndexByte(arg, '/')+1:]
		takesTasks := i > 0 || strings.HasPrefix(arg, "./")
		tasks := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":_-.", r) })
		for _, c := range []class{types, lint, tests, build} {
			isTask := func(task string) bool { return listed(string(c)+" task", task) }
			if listed(string(c)+" tool", name) || i > 0 && listed(string(c)+" tool", args[0]+" "+name) ||
				takesTasks && arg[0] != '-' && (isTask(name) || slices.ContainsFunc(tasks, isTask)) {
				return c
			}
		}
		if i == 0 && !isProgram(arg) {
			break
		}
	}
	return ""
}

func isProgram(arg string) bool {
	name := strings.TrimRight(arg[strings.LastIndexByte(arg, '/')+1:], "0123456789.")
	return listed("launcher", name) || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../")
}
