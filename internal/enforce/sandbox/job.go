package sandbox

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

const (
	// outputGrace is how long output may go on after a job has ended. A daemon that it started can
	// hold the pipe for good.
	outputGrace = 200 * time.Millisecond
	// maxJobBytes bounds a job's script, arguments and variables together.
	maxJobBytes = 16 << 10
)

var errJobLost = errors.New("the run ended first")

// Exec runs a job while Run is under way, and returns its exit status. Its process group
// gets SIGTERM and then SIGKILL when it ends, or when ctx is done. Exec is safe for concurrent use.
func (s *Sandbox) Exec(ctx context.Context, job Job) (int, error) {
	argv := slices.Concat([]string{"sh", "-c", job.Script, "sh"}, job.Args)
	if len(strings.Join(slices.Concat(argv, job.Env), " ")) > maxJobBytes {
		return 0, syscall.E2BIG
	}
	control, theirControl, err := channelPair()
	if err != nil {
		return 0, err
	}
	defer control.close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return 0, errors.Join(err, theirControl.Close())
	}
	defer output.Close()
	if u := s.plan.User; u != nil {
		_ = theirOutput.Chown(int(u.UID), int(u.GID)) // or it cannot open /dev/stdout
	}
	s.ranJobs.Store(true)
	s.channel.send(message{Kind: msgJob, Argv: argv, Env: job.Env, files: []*os.File{theirOutput, theirControl}})
	_ = theirOutput.Close()
	closeSent(theirControl)

	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(job.Output, output) })
	stop := context.AfterFunc(ctx, func() { control.send(message{Kind: msgSignal}) })
	end, _ := control.receive() // an answer that is missing is of no kind
	cancelled := !stop()
	end.Sweep.record(s.guard.Log)
	_ = output.SetReadDeadline(time.Now().Add(outputGrace))
	copying.Wait()
	switch {
	case end.Kind == msgExited:
		return end.Status, nil
	case cancelled:
		return 0, ctx.Err()
	case end.Kind == msgFailed:
		return 0, end.err()
	}
	return 0, errJobLost
}

// runJob is init's half of Exec. It answers msgExited, msgFailed, or msgSwept if the job was cancelled.
// The end of the command ends the job too, without an answer.
func (p *program) runJob(m message, children *reaper) {
	output := m.files[0]
	defer output.Close()
	control, err := openChannel(m.files[1])
	if err != nil {
		return
	}
	defer control.close()
	job, err := children.spawn(true, func() (int, error) { return p.startJob(m.Argv, m.Env, output) })
	_ = output.Close()
	if err != nil {
		control.send(failed(StatusNotRunnable, err))
		return
	}
	cancelled := make(chan struct{})
	go func() {
		_, _ = control.receive() // any message, or an error, means the same
		close(cancelled)
	}()
	select {
	case status, ended := <-job.changes:
		if ended {
			swept := children.sweepGroup(job, settleTime)
			control.send(message{Kind: msgExited, Status: exitStatus(status), Sweep: swept})
		}
	case <-cancelled:
		swept := children.sweepGroup(job, 0)
		<-job.changes
		control.send(message{Kind: msgSwept, Sweep: swept})
	}
}

func (p *program) startJob(argv, env []string, output *os.File) (int, error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	attr := p.attributes()
	attr.Env = overridden(attr.Env, env)
	attr.Files = []uintptr{nothing.Fd(), output.Fd(), output.Fd()}
	attr.Sys.Setsid = true
	if err := p.Inherited.closeOnExec(); err != nil {
		return 0, err
	}
	return p.startShell(argv, attr)
}
