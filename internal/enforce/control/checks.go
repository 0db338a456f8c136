package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/record/proc"
)

// runCheck runs a command inside the guard, and completes and logs check. It fails only if it cannot log.
func (s *Supervisor) runCheck(ctx context.Context, check audit.Check, job sandbox.Job) (audit.Check, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.TimeLimit)
	defer cancel()
	var output tail
	check.Command = redact.Text(check.Command)
	check.Call = s.callPrefix + rand.Text()[:8]
	check.Started = time.Now()
	job.Env = []string{proc.CallVariable + "=" + check.Call}
	job.Output = &output
	err := ctx.Err()
	if err == nil {
		check.Status, err = s.exec(ctx, job)
	}
	switch {
	case err == nil:
	case errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		check.Cut = audit.TimedOut
	default:
		check.Cut = audit.Interrupted
		if ctx.Err() == nil {
			_, _ = fmt.Fprintf(&output, "\nroguard: %v", err)
		}
	}
	if check.Requirement > 0 || !check.Passed() {
		check.Output = output.String()
	}
	err = s.log.Checked(&check)
	s.ranMu.Lock()
	defer s.ranMu.Unlock()
	s.ran = append(s.ran, check)
	s.ran[len(s.ran)-1].Output = ""
	return check, err
}

// Checks returns those that have run, without their output. That spares whoever must know them a pass over the log.
func (s *Supervisor) Checks() []audit.Check {
	s.ranMu.Lock()
	defer s.ranMu.Unlock()
	return slices.Clone(s.ran)
}

// isCheck reports whether p says that it is part of a check. To say so falsely gains it only silence.
func (s *Supervisor) isCheck(p *audit.Process) bool {
	for ; p != nil; p = p.Parent {
		if strings.HasPrefix(p.Call, s.callPrefix) {
			return true
		}
	}
	return false
}

const (
	tailBytes = 3 << 10
	tailLines = 25
)

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	// Twice what is shown, so that a secret is still known by the name before it.
	const keep = 2 * tailBytes
	t.kept = append(t.kept, data[max(0, len(data)-keep):]...)
	if len(t.kept) > 2*keep {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keep:]...)
	}
	return len(data), nil
}

// decoration matches colours, and what a progress bar has drawn over.
var decoration = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|(?m)^.*\r`)

func (t *tail) String() string {
	text := redact.Text(decoration.ReplaceAllString(strings.ReplaceAll(string(t.kept), "\r\n", "\n"), ""))
	lines := strings.Split(strings.Trim(text[max(0, len(text)-tailBytes):], "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
