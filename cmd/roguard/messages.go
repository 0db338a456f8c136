package main

import (
	"fmt"
	"io"
	"os"

	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
)

// quiet is the value of --quiet.
var quiet bool

// say writes one of roguard's own lines. Standard output is the command's, or the result's.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "roguard:", escape.Inert(fmt.Sprintf(format, args...)))
}

// inform is say for what --quiet leaves out: all but errors, warnings and what went wrong in a run.
func inform(format string, args ...any) {
	if !quiet {
		say(format, args...)
	}
}

func warn(warnings []string) {
	for _, warning := range warnings {
		say("warning: %s", warning)
	}
}

func beginProgress(label string) *term.Progress {
	if quiet {
		return term.Begin(io.Discard, label)
	}
	return term.Begin(os.Stderr, label)
}
