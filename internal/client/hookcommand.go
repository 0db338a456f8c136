package client

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A HookCommand is something that the user's settings have a client run: a hook, a status line or a notifier.
type HookCommand struct {
	// Text is for a shell. Secrets in it may have been redacted.
	Text string
	// Scripts are the absolute paths of the programs that it runs.
	Scripts []string
	// simple has the words of each of its simple commands, without wrappers such as env.
	simple [][]string
}

// HooksOf returns a snapshot's part about the commands. The variables are as for ScriptsOf.
func (l Launch) HooksOf(commands []string, variables ...string) (hooks []HookCommand) {
	for _, text := range commands {
		if text == "" {
			continue
		}
		hook := HookCommand{Text: text, Scripts: l.ScriptsOf([]string{text}, variables...)}
		for _, words := range shell.Expanded(text, l.With(variables...).Getenv) {
			hook.simple = append(hook.simple, shell.Unwrap(words))
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

// HookScripts returns the absolute paths of the programs that the hooks and the MCP servers run.
func (s Snapshot) HookScripts() (scripts []string) {
	for _, hook := range s.Hooks {
		scripts = append(scripts, hook.Scripts...)
	}
	for _, server := range s.Servers {
		scripts = append(scripts, server.Scripts...)
	}
	return slices.Compact(scripts)
}

// IsRunBy reports whether a process with these arguments, redacted, looks like the hook. That is the shell that
// was given the command, or the program that this shell has replaced itself with. Looks prove nothing: the
// caller must know that the process is no tool call's.
func (h HookCommand) IsRunBy(argv []string) bool {
	script, isShell := shell.Script(argv)
	if !isShell {
		// A title, such as "npm test", is one argument.
		return h.isPartOf(argv) || len(argv) > 0 && h.isPartOf(strings.Fields(argv[0]))
	}
	if script == h.Text || script == redact.Text(h.Text) {
		return true
	}
	// A client may fill in its variables first, and the command may itself be `bash -c …`.
	commands := shell.Expanded(script, func(string) string { return shell.Unknown })
	isSame := func(words, simple []string) bool { return slices.EqualFunc(shell.Unwrap(words), simple, isSameWord) }
	return len(commands) > 0 && slices.EqualFunc(commands, h.simple, isSame) ||
		slices.ContainsFunc(h.simple, func(simple []string) bool { return isSame(argv, simple) })
}

func (h HookCommand) isPartOf(argv []string) bool {
	for _, words := range h.simple {
		if len(words) == 0 || strings.Contains(path.Base(words[0]), shell.Unknown) {
			continue
		}
		for rest := argv; len(rest) >= len(words); rest = rest[1:] {
			if slices.EqualFunc(rest[:len(words)], words, isSameWord) {
				return true
			}
		}
	}
	return false
}

// isSameWord goes by the last name of a path, since a shell looks programs up.
func isSameWord(a, b string) bool {
	a, b = path.Base(a), path.Base(b)
	return a == b || strings.Contains(a+b, shell.Unknown)
}
