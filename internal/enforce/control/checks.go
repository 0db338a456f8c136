package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/record/proc"
)

// checks runs commands inside the guard, and logs how they end.
type checks struct {
	limit time.Duration
	log   *audit.Writer
	exec  func(context.Context, sandbox.Job) (int, error)
	// prefix starts the call id of each.
	prefix string

	mu sync.Mutex
	// ran are those that were started and logged, without their output.
	ran []audit.Check
}

func newChecks(limit time.Duration) *checks {
	return &checks{limit: limit, prefix: "roguard-" + rand.Text()[:8] + "-"}
}

// run completes and logs check. It fails only if it cannot log.
func (c *checks) run(ctx context.Context, check audit.Check, job sandbox.Job) (audit.Check, error) {
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	var output tail
	check.Command = redact.Text(check.Command)
	check.Call = c.prefix + rand.Text()[:8]
	check.Started = time.Now()
	job.Env = []string{proc.CallVariable + "=" + check.Call}
	job.Output = &output
	err := ctx.Err()
	if err == nil {
		check.Status, err = c.exec(ctx, job)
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
	err = c.log.Checked(&check)
	c.remember(check)
	return check, err
}

func (c *checks) remember(check audit.Check) {
	check.Output = ""
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ran = append(c.ran, check)
}

// Checks returns those that have run, without their output. That spares whoever must know them a pass over the log.
func (s *Supervisor) Checks() []audit.Check {
	s.checks.mu.Lock()
	defer s.checks.mu.Unlock()
	return slices.Clone(s.checks.ran)
}

func (c *checks) reuse(earlier audit.Check, final bool) (audit.Check, error) {
	check := earlier
	check.Call = ""
	check.Started = time.Now()
	check.Final = final
	check.Reuses = earlier.Seq
	err := c.log.Checked(&check)
	return check, err
}

// started reports whether p says that it is part of a check. To say so falsely gains it only silence.
func (c *checks) started(p *audit.Process) bool {
	for ; p != nil; p = p.Parent {
		if strings.HasPrefix(p.Call, c.prefix) {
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
