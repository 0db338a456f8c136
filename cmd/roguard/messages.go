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

// printLines writes a result to standard output, with nothing in it that a terminal would act on.
func printLines(lines ...string) error {
	for _, line := range lines {
		if _, err := fmt.Println(escape.Inert(line)); err != nil {
			return err
		}
	}
	return nil
}
