package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
)

type reportFlags struct {
	transcripts    []string
	format, output string
	failOn         level
	since          moment
}

func reportCommand() *cobra.Command {
	flags := reportFlags{failOn: failOnReview}
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Show which controls held, and whether the agent's claims are true",
		Example: `  roguard report
  roguard report --since 8h
  roguard report -o report.html
  roguard report --format markdown >> "$GITHUB_STEP_SUMMARY"
  roguard report ./run --format json -o report.json`,
		Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error { return flags.report(args) },
	}
	cmd.Flags().StringArrayVar(&flags.transcripts, "transcript", nil,
		"use the transcript in `FILE` instead of the stored ones (repeatable)")
	cmd.Flags().StringVar(&flags.format, "format", "", report.FormatNames()+" (default: by the ending of -o, or text)")
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write to `FILE`")
	cmd.Flags().Var(&flags.since, "since",
		"only what this one run did from this time on, such as 22:00, or in the last 10m or 8h")
	cmd.Flags().Var(&flags.failOn, "fail-on",
		"exit non-zero on this verdict or a worse one: never, failed, review or blocked")
	return cmd
}

func (f *reportFlags) report(args []string) error {
	format, err := report.ChooseFormat(f.format, f.output)
	if err != nil {
		return err
	}
	folder, err := findRun(args)
	if err != nil {
		return err
	}
	options := evidence.Options{Transcripts: f.transcripts, Since: f.since.Time, Trace: format.NeedsTrace}
	findings, err := judge(folder, options)
	if err != nil {
		return err
	}
	if isEvidence(f.output, findings.Run) {
		return fmt.Errorf("%s is part of the run's evidence; name another file with -o", f.output)
	}
	if format.NeedsTrace {
		evidence.AddDiffs(findings)
	}
	if isForProgram := format.Name != "text" || f.output != ""; isForProgram && len(args) == 0 &&
		!f.since.IsZero() && f.since.Before(findings.Run.Started) {
		inform("this is only the newest run; `roguard list --since` has them all")
	}
	var page bytes.Buffer
	if f.output == "" {
		err = format.Write(os.Stdout, findings)
	} else if err = format.Write(&page, findings); err == nil {
		err = os.WriteFile(f.output, page.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w; name a writable file with -o", err)
	}
	return exitWith(f.failOn.status(findings.Verdict))
}

func isEvidence(file string, run audit.Run) bool {
	target, err := os.Stat(file)
	return err == nil && slices.ContainsFunc(append([]string{audit.LogName}, run.Files...), func(name string) bool {
		stored, err := os.Stat(filepath.Join(run.Folder, name))
		return err == nil && os.SameFile(target, stored)
	})
}
