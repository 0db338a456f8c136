package mount

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Job is a further command for a run. It is confined as the wrapped one is, but apart
// from it, so that neither can trace the other. It has no terminal and no input.
type Job struct {
	// Script is for /bin/sh, with Args as its $1 and onward.
	Script string
	Args   []string
	// Env is added to this process's environment.
	Env []string
	// Output gets both of its streams.
	Output io.Writer
}

// A jobPlan is the part of a Job that init needs.
type jobPlan struct{ Argv, Env []string }

// How long output may go on after a job has ended. A daemon that it started can hold the pipe for good.
const outputGrace = 200 * time.Millisecond

var errJobLost = errors.New("the run ended first")

// Exec runs a job while Run is under way, and returns its exit status. Its process group
// gets SIGTERM and then SIGKILL when it ends, or when ctx is done. Exec is safe for concurrent use.
func (c *Command) Exec(ctx context.Context, job Job) (int, error) {
	plan := encode(jobPlan{Argv: slices.Concat([]string{"sh", "-c", job.Script, "sh"}, job.Args), Env: job.Env})
	if len(plan) > maxText {
		return 0, syscall.E2BIG
	}
	control, theirControl, err := newChannel()
	if err != nil {
		return 0, err
	}
	defer control.close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return 0, errors.Join(err, theirControl.Close())
	}
	defer output.Close()
	if u := c.plan.User; u != nil {
		_ = theirOutput.Chown(int(u.UID), int(u.GID)) // or it cannot open /dev/stdout
	}
	c.ranJobs.Store(true)
	c.channel.send(message{kind: msgJob, text: plan, files: []*os.File{theirOutput, theirControl}})
	_ = theirOutput.Close()
	closeSent(theirControl)

	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(job.Output, output) })
	stop := context.AfterFunc(ctx, func() { control.send(message{kind: msgSignal}) })
	end, _ := control.receive() // an answer that is missing is of no kind
	wasLeftAlone := stop()
	if end.kind == msgExited || end.kind == msgSwept {
		c.logSweep(end.text)
	}
	_ = output.SetReadDeadline(time.Now().Add(outputGrace))
	copying.Wait()
	switch {
	case end.kind == msgExited:
		return end.value, nil
	case !wasLeftAlone:
		return 0, ctx.Err()
	case end.kind == msgFailed:
		return 0, failure(end)
	}
	return 0, errJobLost
}

// runJob is init's half of Exec. It answers msgExited, msgFailed, or msgSwept if the job was cancelled.
// The end of the command ends the job too, without an answer.
func (p *program) runJob(m message, children *reaper) {
	output := m.files[0]
	defer output.Close()
	control, err := channelOf(m.files[1])
	if err != nil {
		return
	}
	defer control.close()
	var plan jobPlan
	var job *child
	if err = decode(m.text, &plan); err == nil {
		job, err = children.adopt(true, func() (int, error) { return p.startJob(plan, output) })
	}
	if _ = output.Close(); err != nil {
		control.send(message{kind: msgFailed, value: StatusNotRunnable, text: err.Error()})
		return
	}
	cancelled := make(chan struct{})
	go func() {
		_, _ = control.receive() // any word, or none, means the same
		close(cancelled)
	}()
	select {
	case status, ended := <-job.changes:
		if ended {
			control.send(message{kind: msgExited, value: exitStatus(status), text: children.sweepGroup(job, settleTime).text()})
		}
	case <-cancelled:
		swept := children.sweepGroup(job, 0)
		<-job.changes
		control.send(message{kind: msgSwept, text: swept.text()})
	}
}

func (p *program) startJob(plan jobPlan, output *os.File) (int, error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	attr := p.attributes()
	attr.Env = slices.DeleteFunc(slices.Clone(attr.Env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(plan.Env, func(given string) bool { return strings.HasPrefix(given, name+"=") })
	})
	attr.Env, attr.Files, attr.Sys.Setsid = append(attr.Env, plan.Env...), []uintptr{nothing.Fd(), output.Fd(), output.Fd()}, true
	if err := p.Inherited.keepFromJobs(); err != nil {
		return 0, err
	}
	return p.startShell(plan.Argv, attr)
}

// keepFromJobs is for after the command has got them.
func (all inheritance) keepFromJobs() error {
	for _, d := range all {
		if d.FD >= len(streams) && d.Fate != withheld {
			if _, err := unix.FcntlInt(uintptr(d.FD), unix.F_SETFD, unix.FD_CLOEXEC); err != nil {
				return err
			}
		}
	}
	return nil
}
