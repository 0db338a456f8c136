package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

type runFlags struct {
	ruleFlags
	confined    confinementFlags
	goal        goalFlags
	timeout     duration
	dir, runDir string
	failOn      level
	maxLog      byteCount
}

func runCommand() *cobra.Command {
	flags := runFlags{failOn: failNever}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command with the folder guarded, for it alone",
		Example: `  roguard run --allow src/auth -- claude -p "Fix the login check"
  roguard run --allow src --require 'make test' --timeout 2h -- claude -p "Make the tests pass"
  roguard run -C ~/app --allow . --deny-read .env --fail-on blocked -- ./nightly.sh`,
		Args:                  takes(1, math.MaxInt),
		DisableFlagsInUseLine: true,
		RunE:                  func(_ *cobra.Command, argv []string) error { return flags.run(argv) },
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVarP(&flags.dir, "directory", "C", ".", "guard `DIR`, and start the command there")
	flags.addTo(cmd)
	flags.goal.addTo(cmd, &flags.options.Goal)
	cmd.Flags().Var(&flags.timeout, "timeout", "end the command after this long, and exit 124")
	addRunDirFlag(cmd, &flags.runDir)
	flags.confined.addTo(cmd)
	addMaxLogFlag(cmd, &flags.maxLog)
	cmd.Flags().Var(&flags.failOn, "fail-on", "exit 1 on this verdict or a worse one: never, failed or blocked")
	return cmd
}

func (f *runFlags) run(argv []string) error {
	spareMemory()
	if err := clearDead(f.dir); err != nil {
		return err
	}
	command, err := f.prepare(argv)
	if err != nil {
		return err
	}
	announce(command.Log().Header())
	for _, note := range command.Notes() {
		inform("note: %s", note)
	}
	status, err := f.runWithin(command)
	if err != nil {
		return err
	}
	progress := beginProgress("sealing the run")
	seal, err := command.Close()
	progress.End()
	if err != nil {
		return err
	}
	verdict := summarise(command.Log().Folder(), seal, command.Judge)
	if status == 0 && f.failOn.status(verdict) != 0 {
		status = exitFailed
	}
	if command.Interrupted() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // The shell reports the same status.
		time.Sleep(time.Second)                       // Another thread may be the one to get it.
	}
	return exitWith(status)
}

func (f *runFlags) prepare(argv []string) (*run.Command, error) {
	rules, err := policy.Load(f.dir, f.options)
	if err != nil {
		return nil, err
	}
	confinement, err := f.confined.confinement()
	if err != nil {
		return nil, err
	}
	defer beginProgress("scanning the folder").End()
	config := run.Config{Policy: rules, RunDir: f.runDir, MaxLog: int64(f.maxLog)}
	return run.Prepare(config, confinement, f.goal.supervision(), argv)
}

// runWithin runs the command under --timeout. It returns the status that the command and the requirements come to.
func (f *runFlags) runWithin(command *run.Command) (int, error) {
	ctx := context.Background()
	if f.timeout > 0 {
		var cancel func()
		cause := fmt.Errorf("the command was ended after %s, by --timeout", f.timeout.String())
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(f.timeout), cause)
		defer cancel()
	}
	status, err := command.Run(ctx, nil)
	switch {
	case command.TimedOut():
		status = exitTimedOut
	case status == 0 && !command.Met():
		status = exitFailed
	}
	return status, err
}
