package run

import (
	"fmt"
	"os"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/policy"
)

// advice foresees the failures that the confinement may cause. as is nil unless the command runs as another user.
func (c *Command) advice(as *sandbox.User) (notes []string) {
	notef := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	rules := c.Authority().Now()
	temp, _ := paths.Resolve(paths.TempDir()) // If this fails, it is not in the guarded folder.
	if name, inside := paths.Relative(temp, rules.Dir()); inside && !rules.Decide(policy.Write, name).Allowed {
		notef("the temporary folder is in the guarded one, so the rules bind it; add --allow %s, or set TMPDIR", name)
	}
	if obstacle := c.SandboxObstacle(); obstacle != "" {
		notef("a client's own sandbox cannot start in this run: %s", obstacle)
	}
	home := os.Getenv("HOME")
	var stat syscall.Stat_t
	if as != nil && syscall.Stat(home, &stat) == nil && stat.Uid != as.UID {
		notef("HOME is still %s, which is not user %d's; set it, if the command keeps state there", home, as.UID)
	}
	// A client saves the answer to its first question in a file that this tier keeps read-only.
	started := c.evidence.Client()
	if started != nil && c.log.Header().Tier == audit.TierNamespace && term.IsTerminal(os.Stdin) {
		if advice := c.evidence.TrustAdvice(started); advice != "" {
			notef("%s may ask whether you trust this folder, and cannot save the answer during a run; %s",
				started.Name, advice)
		}
	}
	return append(notes, c.addedFolderNotes()...)
}
