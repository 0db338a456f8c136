package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/judge/report/live"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

type logFlags struct {
	json, follow, denied, changes bool
	path                          string
}

func logCommand() *cobra.Command {
	var flags logFlags
	cmd := &cobra.Command{
		Use:   "log [RUN]",
		Short: "Print a run's events",
		Example: `  roguard log --denied
  roguard log --follow --changes --path 'src/**'
  roguard log --path ~/.npmrc`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.log(cmd.Context(), args) },
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object for each event")
	cmd.Flags().BoolVarP(&flags.follow, "follow", "f", false,
		"keep printing until the run ends, one line for each intention")
	cmd.Flags().BoolVar(&flags.denied, "denied", false, "only what was refused, or would have been")
	cmd.Flags().BoolVar(&flags.changes, "changes", false, "only what changed the tree; with --denied, both")
	cmd.Flags().StringVar(&flags.path, "path", "", "only paths that `GLOB` covers; without a slash, at any depth")
	return cmd
}

func (f *logFlags) log(ctx context.Context, args []string) error {
	folder, err := findRun(args)
	if err != nil {
		return err
	}
	start, _ := audit.Peek(folder) // Reading the log says what is wrong with it.
	filter, err := compilePathFilter(f.path, start.Header)
	if err != nil {
		return err
	}
	out, describer := bufio.NewWriter(os.Stdout), describerOf(folder, os.Stdout)
	show := func(e live.Entry) error {
		if e.Added == nil && !f.wants(e.Event, filter) {
			return nil
		}
		return f.print(out, describer, e)
	}
	each := func(e audit.Event) error { return show(live.Entry{Event: e}) }
	var run audit.Run
	switch {
	case f.json && f.follow:
		run, err = audit.Follow(ctx, folder, each)
	case f.json:
		run, err = audit.Read(folder, each)
	case f.follow:
		run, err = live.Follow(ctx, folder, show)
	default:
		// A failure to write is kept, and reported by Flush.
		run, err = audit.ReadWithRules(folder, each, func(added audit.AddedRule) { _ = show(live.EntryOf(added)) })
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	if run.Overflow != nil {
		say("warning: %s", report.Overflow(*run.Overflow))
	}
	if run.Damage != nil {
		return &exitError{exitIncomplete, fmt.Errorf("these events cannot be trusted: %s", run.Damage)}
	}
	return nil
}

// A pathFilter reports whether one of the log's names is wanted.
type pathFilter func(name string) bool

func compilePathFilter(text string, run audit.Header) (pathFilter, error) {
	clean := path.Clean(text)
	// The pattern is held against the name below base. With no base, that is the name in its own root.
	var base string
	switch {
	case text == "":
	case path.IsAbs(clean) || paths.Within(clean, "..") || paths.Within(text, "~"):
		base, clean = splitAtWildcard(clean)
		base = fileOf(run, paths.Absolute(run.Dir, paths.Untilde(base, run.Home)))
	case clean != "." && glob.IsBare(text):
		clean = "**/" + clean
	default:
		base = run.Dir
	}
	pattern, err := glob.Compile(clean)
	if err != nil {
		return nil, fmt.Errorf("--path %q: %w", text, err)
	}
	return func(name string) bool {
		inside := true
		if base == "" {
			_, name = run.Locate(name)
		} else {
			name, inside = paths.Relative(paths.Absolute(run.Dir, name), base)
		}
		return inside && pattern.Covers(name)
	}, nil
}

// splitAtWildcard returns the folder that a clean pattern spells out, and the rest of it.
func splitAtWildcard(pattern string) (folder, rest string) {
	folder = pattern
	for strings.ContainsAny(folder, `*?[{\`) {
		folder = path.Dir(folder)
	}
	rest, _ = paths.Relative(pattern, folder)
	return folder, rest
}

func (f *logFlags) wants(e audit.Event, filter pathFilter) bool {
	isChange := e.Changed() && !e.IsHousekeeping()
	ofKind := !f.denied && !f.changes || f.denied && e.Decision != audit.Allow || f.changes && isChange
	names := append([]string{e.Path, e.To, e.Refused}, e.Aliases...)
	return ofKind && slices.ContainsFunc(names, func(name string) bool { return name != "" && filter(name) })
}

func (f *logFlags) print(out *bufio.Writer, describer *live.Describer, e live.Entry) (err error) {
	var line []byte
	if !f.json {
		line = fmt.Appendf(nil, "%5d %s %s", e.Seq, e.Time.Local().Format("15:04:05.000"), describer.Line(e))
	} else if line, err = e.MarshalJSON(); err != nil {
		return err
	}
	if _, err = out.Write(append(line, '\n')); err == nil && f.follow {
		err = out.Flush()
	}
	return err
}
