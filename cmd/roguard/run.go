package main

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/mount"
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
	rules, start, err := f.load(f.dir, argv)
	if err != nil {
		return err
	}
	confinement, err := f.confined.confinement(start, cmp.Or(f.options.File, filepath.Join(rules.Dir(), "roguard.toml")))
	if err != nil {
		return err
	}
	if err := os.Setenv(control.DirVariable, rules.Dir()); err != nil {
		return err
	}
	if err := avoidServices(start, &confinement); err != nil {
		return err
	}
	wired, err := f.goal.wire(start, rules.Goal(), argv, &confinement)
	if err != nil {
		return err
	}
	defer wired.remove()
	keeper := newKeeper(rules, rules.Goal(), time.Duration(f.goal.checkTimeout))
	config := mount.Config{Policy: rules, RunDir: f.runDir, MaxLog: int64(f.maxLog), Typed: argv, OnEvent: keeper.Notice, Answer: keeper.Answer}
	progress := beginProgress("scanning the folder")
	command, err := mount.Prepare(config, confinement, wired.argv)
	if progress.End(); err != nil {
		return err
	}
	log := command.Log()
	if err := start.StoreSettings(log); err != nil {
		_, _ = command.Close() // only discards the run
		return err
	}
	announce(log.Header())
	advise(command, rules, confinement.User)
	adviseOnTrust(start, log.Header().Tier)
	if wired.note != "" {
		inform("note: %s", wired.note)
	}
	stopWatching := start.WatchClients()
	status, err := f.supervise(command, keeper)
	stopWatching()
	if err != nil {
		return err
	}
	progress = beginProgress("sealing the run")
	start.StoreEnd(log, rules, keeper.Checks())
	seal, err := command.Close()
	if progress.End(); err != nil {
		return err
	}
	if tripped := f.failOn.status(summarise(log.Folder(), seal, start.Judge)) != 0; tripped && status == 0 {
		status = exitFailed
	}
	if command.Interrupted() {
		wired.remove()
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // the shell reports the same status
		time.Sleep(time.Second)                       // another thread may be the one to get it
	}
	return exitWith(status)
}

// overtime is what the requirements get after a timeout.
const overtime = 30 * time.Second

// supervise runs the command, and then the requirements. It returns the status that those come to.
func (f *runFlags) supervise(command *mount.Command, keeper *control.Keeper) (int, error) {
	keeper.Start(command, command.Exec)
	defer keeper.Close()
	running := context.Background()
	if f.timeout > 0 {
		var cancel func()
		running, cancel = context.WithTimeout(running, time.Duration(f.timeout))
		defer cancel()
	}
	var met bool
	status, err := command.Run(running, func(ctx context.Context) {
		if command.TimedOut() {
			_ = command.Log().Warn("the command was ended after " + f.timeout.String() + ", by --timeout") // a failure is reported by the seal
		}
		if deadline, ok := running.Deadline(); ok {
			var cancel func()
			ctx, cancel = context.WithDeadline(ctx, deadline.Add(overtime))
			defer cancel()
		}
		met = keeper.Finish(ctx)
	})
	switch {
	case err != nil:
	case command.TimedOut():
		status = mount.StatusTimedOut
	case status == 0 && !met:
		status = exitFailed
	}
	return status, err
}
