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
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

type mountFlags struct {
	ruleFlags
	runDir, at string
	daemon     bool
	maxLog     byteCount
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
	flags.addTo(cmd)
	addRunDirFlag(cmd, &flags.runDir)
	addMaxLogFlag(cmd, &flags.maxLog)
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
	display := newDisplay()
	config := run.Config{
		Policy: rules, RunDir: f.runDir, MaxLog: int64(f.maxLog), Outputs: parentOutputs(), OnFault: display.fault,
	}
	if !f.daemon && !quiet {
		config.OnEvent = display.refusal
	}
	progress := beginProgress("scanning the folder")
	m, err := run.Attach(config, f.at)
	progress.End()
	if err != nil {
		return err
	}
	announce(m.Log().Header())
	if goal := rules.Goal(); len(goal.Require)+len(goal.AfterEdit) > 0 {
		inform("note: require and after_edit are not checked here; they need `roguard run`")
	}
	err = f.settle(m.Log())
	if err == nil {
		go display.show(live.NewDescriber(m.Log().Folder(), term.For(os.Stderr)))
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

func (f *mountFlags) settle(log *audit.Writer) error {
	if !f.daemon {
		inform("refusals appear here; Ctrl-C detaches")
		return nil
	}
	header := log.Header()
	inform("watch with `roguard log --follow %s`; detach with `roguard unmount %s`", header.ID, header.Mountpoint)
	return leaveParent()
}

// A display shows refusals as they happen, without ever holding up the filesystem.
type display struct {
	events  chan audit.Event
	skipped atomic.Int64
	done    chan struct{}
}

func newDisplay() *display {
	return &display{events: make(chan audit.Event, 1024), done: make(chan struct{})}
}

func (d *display) refusal(e audit.Event) {
	if e.Decision == audit.Allow || e.Routine || e.Open != 0 && e.Decision == audit.WouldDeny {
		return
	}
	select {
	case d.events <- e:
	default:
		d.skipped.Add(1)
	}
}

// fault leaves the mount in place: without it the folder would be writable.
func (d *display) fault(err error) {
	go say("%v; everything is refused from now on; unmount, fix the cause and mount again", err)
}

func (d *display) show(describer *live.Describer) {
	defer close(d.done)
	live.Watch(d.events, func(e audit.Event) { fmt.Fprintln(os.Stderr, describer.Line(e)) })
}

// finish is for after the server has stopped.
func (d *display) finish() {
	close(d.events)
	<-d.done
	if n := d.skipped.Load(); n > 0 {
		say("%s came too fast to show; `roguard log --denied` has them all", report.Count(int(n), "refusal"))
	}
}
