// Package suggest works out rules: the flag that would allow one refusal, the
// file that would allow a whole run, and a first file for a project.
package suggest

import (
	"cmp"
	"path"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// A need is one thing that a request asks of the rules.
type need struct {
	access policy.Access
	path   string
}

func (n need) metBy(p *policy.Policy) bool { return p.Decide(n.access, n.path).Allowed }

// needsOf returns what e asks of its own name, and of any others.
func needsOf(e *audit.Event) (own need, others []need) {
	access := policy.Write // A folder that moves needs this too, since all in it moves.
	switch {
	case e.Op.Reads():
		access = policy.Read
	case e.Op == audit.OpSymlink:
		access = policy.Symlink
	case e.Folder && (e.Op == audit.OpMkdir || e.Op == audit.OpRemove):
		access = policy.Folder
	}
	if e.To != "" && !e.ToStaged {
		others = append(others, need{access, e.To})
	}
	for _, name := range e.Aliases {
		others = append(others, need{access, name})
	}
	if e.Refused != "" && e.Refused != e.Target && e.Refused != e.To {
		others = append(others, need{access, e.Refused})
	}
	return need{access, e.Path}, others
}

// hasSourcePassed reports whether e is a rename or a link that was refused for its new name alone. The gate asks
// about the old one first, unless that is a temporary.
func hasSourcePassed(e *audit.Event) bool {
	return e.To != "" && e.Refused == e.To && e.Purpose != audit.Temporary
}

// IsRefusedSave reports whether e is about a temporary, and broke the rules for the sake of the file that is being
// saved through it. That file is then e.Refused.
func IsRefusedSave(e *audit.Event) bool {
	return e.Purpose == audit.Temporary && e.Refused != "" && e.Refused == cmp.Or(e.To, e.Target)
}

// namesTarget reports whether a temporary's name shows its target. If not, the gate guessed the target from the files
// that the program had open.
func namesTarget(e *audit.Event) bool {
	stem := strings.TrimSuffix(path.Base(e.Target), path.Ext(e.Target))
	return e.Target != "" && strings.Contains(path.Base(e.Path), cmp.Or(stem, path.Base(e.Target)))
}
