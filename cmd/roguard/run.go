package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

type runFlags struct {
	options               policy.Options
	config                run.Config
	confinement           sandbox.Confinement
	dir, user             string
	tier, outside         choice
	timeout, checkTimeout duration
	noHooks               bool
	failOn                level
}

func runCommand() *cobra.Command {
	f := runFlags{
		tier:         newChoice("auto", string(audit.TierNamespace), string(audit.TierShared)),
		outside:      newChoice("ro", "rw"),
		checkTimeout: duration(10 * time.Minute),
		failOn:       failNever,
	}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command with the folder guarded, for it alone",
		Example: `  roguard run --allow src/auth -- claude -p "Fix the login check"
  roguard run --allow src --require 'make test' --timeout 2h -- claude -p "Make the tests pass"
  roguard run -C ~/app --allow . --deny-read .env --fail-on blocked -- ./nightly.sh`,
		Args:                  takes(1, math.MaxInt),
		DisableFlagsInUseLine: true,
		RunE:                  func(_ *cobra.Command, argv []string) error { return f.run(argv) },
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&f.dir, "directory", "C", ".", "guard `DIR`, and start the command there")
	addRuleFlags(cmd, &f.options)
	goal := &f.options.Goal
	flags.StringArrayVar(&goal.Require, "require", nil, "the work is done only when `COMMAND` exits 0 (repeatable)")
	flags.StringArrayVar(&goal.AfterEdit, "after-edit", nil,
		"run `COMMAND` on each file that a tool call changes, which {} stands for (repeatable)")
	flags.Var((*turns)(&goal.MaxTurns), "max-turns",
		"let the agent stop after this many turns, done or not (default "+strconv.Itoa(policy.DefaultMaxTurns)+")")
	flags.Var(&f.checkTimeout, "check-timeout", "end a --require or --after-edit command after this long")
	flags.BoolVar(&f.noHooks, "no-hooks", false, "do not add roguard's hooks to the client")
	flags.Var(&f.timeout, "timeout", "end the command after this long, and exit 124")
	addRunDirFlag(cmd, &f.config)
	flags.Var(&f.tier, "tier", "how to confine the command; auto takes the first that works")
	flags.Var(&f.outside, "outside",
		"whether the command may write outside the folder, beyond temporary files and caches")
	flags.StringArrayVar(&f.confinement.Allow, "allow-outside", nil,
		"let `PATH`, outside the folder, be written or connected to (repeatable)")
	flags.StringArrayVar(&f.confinement.PassEnv, "pass-env", nil,
		"give the command the variable `NAME`, though it holds a credential (repeatable)")
	flags.StringVar(&f.user, "user", "", "as root, run the command as `UID[:GID]`; names work too")
	addMaxLogFlag(cmd, &f.config)
	flags.Var(&f.failOn, "fail-on", "exit 1 on this verdict or a worse one: never, failed, review or blocked")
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

func (f *runFlags) prepare(argv []string) (_ *run.Command, err error) {
	f.config.Policy, err = policy.Load(f.dir, f.options)
	if err == nil && f.user != "" {
		f.confinement.User, err = lookUpUser(f.user)
	}
	if err != nil {
		return nil, err
	}
	if f.tier.value != "auto" {
		f.confinement.Tier = audit.Tier(f.tier.value)
	}
	f.confinement.OutsideWritable = f.outside.value == "rw"
	supervision := run.Supervision{CheckTimeout: time.Duration(f.checkTimeout), Hooks: !f.noHooks}
	defer beginProgress("scanning the folder").End()
	return run.Prepare(f.config, f.confinement, supervision, argv)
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

// lookUpUser takes the group, if none is given, and the further groups from the user's account.
func lookUpUser(given string) (*sandbox.User, error) {
	name, group, hasGroup := strings.Cut(given, ":")
	account, err := user.Lookup(name)
	if err != nil {
		account, err = user.LookupId(name)
	}
	var groups []string
	if err != nil {
		account = &user.User{Uid: name, Gid: name}
	} else if !hasGroup {
		groups, _ = account.GroupIds() // fewer groups is the safe side
	}
	if known, err := user.LookupGroup(group); err == nil {
		account.Gid = known.Gid
	} else if hasGroup {
		account.Gid = group
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil || int32(id) == -1 {
			return nil,
				fmt.Errorf("--user %s: %q is neither a number nor a known name; write UID or UID:GID", given, text)
		}
		ids = append(ids, uint32(id))
	}
	return &sandbox.User{UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}
