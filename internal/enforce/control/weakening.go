package control

import (
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A caution is what the agent has been told about weakened tests and changed checks.
type caution struct {
	mu sync.Mutex
	// changes is the supervisor's count at the last look.
	changes uint64
	isGiven bool
	named   map[string]bool
}

const maxNamed = 5

const cautionText = client.OwnWords + "a pass with a weakened test or a changed check will be reported to the user."

// cautionNews returns what the agent has not yet heard. It names each file once. If there is none to name, it speaks
// only once, and only when a requirement is unmet, which is when the agent may be tempted.
func (s *Supervisor) cautionNews(isUnmet bool) string {
	if len(s.config.Require) == 0 {
		return ""
	}
	c := &s.caution
	c.mu.Lock()
	defer c.mu.Unlock()
	var news []string
	// In the other tiers we would be reading through our own mount.
	if now := s.changes.Load(); now != c.changes && s.log.Header().Tier == audit.TierNamespace && s.log.Flush() == nil {
		c.changes = now
		found, _ := evidence.WeakeningSoFar(s.log.Folder()) // The report will say what went wrong.
		usersEdits := sync.OnceValue(s.usersEdits)
		for _, f := range slices.Concat(found.Tests, found.Checks) {
			if !c.named[f.Path] && !usersEdits().MayHaveChanged(f.Path) {
				c.named[f.Path] = true
				news = append(news, f.Path+" "+f.Text)
			}
		}
	}
	switch {
	case news != nil:
		c.isGiven = true
		named := strings.Join(news[:min(len(news), maxNamed)], "; ")
		return cautionText + " So far: " + escape.Inert(redact.Text(named)) +
			". Put back what the task does not call for, and say why the rest is needed.\n"
	case isUnmet && !c.isGiven && slices.ContainsFunc(s.config.Require, mayRunTests):
		c.isGiven = true
		return cautionText + "\n"
	}
	return ""
}

// usersEdits returns what changed from outside with someone at the terminal. The agent must not be told to
// put that back. The report has it all the same.
func (s *Supervisor) usersEdits() (edits audit.Scan) {
	if s.log.Header().Terminal {
		edits, _ = s.server.Scan() // It fails only when the run is ending.
	}
	return edits
}

func mayRunTests(script string) bool {
	return slices.ContainsFunc(shell.Programs(script), func(argv []string) bool {
		return toolchain.MayRun(toolchain.Testing, argv)
	})
}
