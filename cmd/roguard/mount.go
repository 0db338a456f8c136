package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/judge/report/live"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

type mountFlags struct {
	options policy.Options
	config  run.Config
	at      string
	daemon  bool
}

func mountCommand() *cobra.Command {
	var flags mountFlags
	cmd := &cobra.Command{
		Use:   "mount DIR",
		Short: "Guard a folder in place, for every process, until Ctrl-C or unmount",
		Example: `  roguard mount ./work
  roguard mount ./work --allow src --daemon`,
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error { return flags.mount(args[0]) },
	}
	addRuleFlags(cmd, &flags.options)
	addRunDirFlag(cmd, &flags.config)
	addMaxLogFlag(cmd, &flags.config)
	cmd.Flags().StringVar(&flags.at, "at", "", "mount on `FOLDER` instead of over DIR")
	cmd.Flags().BoolVar(&flags.daemon, "daemon", false, "go to the background once the mount answers")
	return cmd
}

func (f *mountFlags) mount(dir string) error {
	spareMemory()
	if err := clearDead(cmp.Or(f.at, dir)); err != nil {
		return err
	}
	if f.daemon && !isDaemon() {
		return startDaemon()
	}
	rules, err := policy.Load(dir, f.options)
	if err != nil {
		return err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(stop, syscall.SIGHUP)
	}
	display := display{events: make(chan live.Entry, 1024), done: make(chan struct{})}
	f.config.Policy = rules
	f.config.Outputs = parentOutputs()
	// The mount stays in place after a fault: without it the folder would be writable.
	f.config.OnFault = func(err error) {
		go say("%v; everything is refused from now on; unmount, fix the cause and mount again", err)
	}
	if !f.daemon && !quiet {
		f.config.OnEvent = display.refusal
		f.config.OnAllow = display.rule
	}
	progress := beginProgress("scanning the folder")
	m, err := run.Attach(f.config, f.at)
	progress.End()
	if err != nil {
		return err
	}
	header := m.Log().Header()
	announce(header)
	if goal := rules.Goal(); len(goal.Require)+len(goal.AfterEdit) > 0 {
		inform("note: require and after_edit are not checked here; they need `roguard run`")
	}
	if f.daemon {
		inform("watch with `roguard log --follow %s`; detach with `roguard unmount %s`", header.ID, header.Mountpoint)
		err = leaveParent()
	} else {
		inform("refusals appear here; Ctrl-C detaches")
	}
	if err == nil {
		go display.show(describerOf(m.Log().Folder(), os.Stderr))
		select {
		case <-stop:
		case <-m.Done():
		}
	}
	seal, closeErr := m.Close()
	if err := errors.Join(err, closeErr); err != nil {
		return &exitError{exitIncomplete, err}
	}
	display.finish()
	if summarise(m.Log().Folder(), seal, m.Judge) == crosscheck.Incomplete {
		return exitWith(exitIncomplete)
	}
	return nil
}

// A display shows refusals and added rules as they happen, without ever holding up the filesystem.
type display struct {
	events  chan live.Entry
	skipped atomic.Int64
	done    chan struct{}
}

func (d *display) refusal(e audit.Event) {
	if e.Decision == audit.Allow || e.Routine || e.Open != 0 && e.Decision == audit.WouldDeny {
		return
	}
	d.offer(live.Entry{Event: e})
}

func (d *display) rule(added audit.Rule) { d.offer(live.Entry{Added: &added}) }

func (d *display) offer(e live.Entry) {
	select {
	case d.events <- e:
	default:
		d.skipped.Add(1)
	}
}

func (d *display) show(describer *live.Describer) {
	defer close(d.done)
	live.Watch(d.events, func(e live.Entry) { fmt.Fprintln(os.Stderr, describer.Line(e)) })
}

// finish is for after the server has stopped.
func (d *display) finish() {
	close(d.events)
	<-d.done
	if n := d.skipped.Load(); n > 0 {
		say("%s came too fast to show; `roguard log --denied` has them all", report.Count(int(n), "refusal"))
	}
}
