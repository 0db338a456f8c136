// Package redact hides what looks like a credential before it is stored or shown. It goes by names,
// by the options of well-known tools and by the look of a value, so a secret with none of these gets through.
//
// The cross-check compares redacted command lines with redacted transcripts. So only the secret's own
// bytes are replaced: a redacted script still parses, and it makes no difference whether a command
// is redacted before or after it is quoted for another shell.
package redact

import "strings"

// Mark stands in for a secret.
const Mark = "***"

// maxDepth bounds the levels of quoting that are taken off, and with them the work on hostile text.
const maxDepth = 8

// Args returns a copy of argv without its secrets.
func Args(argv []string) []string {
	all := make([]marked, len(argv))
	for i, arg := range argv {
		all[i] = find(arg, maxDepth)
	}
	for _, s := range inArguments(argv) {
		all[s.word].hide(s.from, len(argv[s.word]))
	}
	redacted := make([]string, len(argv))
	for i := range all {
		redacted[i] = all[i].String()
	}
	return redacted
}

// Text returns text without its secrets. Any part of text may be a shell command.
func Text(text string) string {
	m := find(text, maxDepth)
	return m.String()
}

// find reads text as it stands and as a script, and then in the same way whatever is quoted in it.
func find(text string, depth int) marked {
	m := marked{text: text}
	m.hideShapes()
	m.hideRandomValues()
	if depth == 0 || !strings.ContainsAny(text, " \t\n'\"\\") {
		return m
	}
	var previous command
	for c := range commandsIn(text) {
		argv := c.argv()
		for _, s := range inArguments(argv) {
			m.hideIn(c.words[s.word], s.from)
		}
		if readsSecret(argv) {
			for _, w := range c.input(previous) {
				m.hideIn(w, 0)
			}
		}
		for _, w := range c.words {
			if w.offsets != nil {
				m.adopt(w, find(w.text, depth-1))
			}
		}
		previous = c
	}
	return m
}
