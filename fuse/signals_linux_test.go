package fuse

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAFatalSignalInterrupts(t *testing.T) {
	for _, c := range []struct {
		signal syscall.Signal
		// treated is the field of the status that also has the signal.
		treated string
		since   time.Duration
		isFatal bool
	}{
		{signal: syscall.SIGKILL, isFatal: true},
		{signal: syscall.SIGINT, isFatal: true},
		{signal: syscall.SIGQUIT, isFatal: true},
		{signal: syscall.SIGINT, treated: "SigCgt"},
		{signal: syscall.SIGINT, treated: "SigCgt", since: ctrlCPatience, isFatal: true},
		{signal: syscall.SIGINT, treated: "SigBlk", since: time.Hour},
		{signal: syscall.SIGHUP, treated: "SigIgn", since: time.Hour},
		{signal: syscall.SIGTERM, treated: "SigCgt", since: time.Hour},
		{signal: syscall.SIGURG, treated: "SigCgt", since: time.Hour},
		{signal: syscall.SIGCHLD, since: time.Hour},
		{signal: syscall.SIGTSTP, since: time.Hour},
	} {
		for _, pending := range []string{"SigPnd", "ShdPnd"} {
			const form = "Name:\tSigPnd:\tff\n%s:\t%016x\n%s:\t%016[2]x\n"
			status := fmt.Sprintf(form, pending, signalSet(c.signal), c.treated)
			assert.Equal(t, c.isFatal, hasFatalSignal(status, c.since), "%+v in %s", c, pending)
		}
	}
	assert.False(t, hasFatalSignal("", time.Hour))
}
