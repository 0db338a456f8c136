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
	access := policy.Write // of a folder that moves too, since all in it does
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

// IsDraft reports whether e is about a temporary, and broke the rules for its target's sake.
func IsDraft(e *audit.Event) bool {
	return e.Purpose == audit.Temporary && e.Target != "" && e.Refused == e.Target
}

// namesTarget is false where the guard took a temporary's target from what its maker had open.
func namesTarget(e *audit.Event) bool {
	stem := strings.TrimSuffix(path.Base(e.Target), path.Ext(e.Target))
	return e.Target != "" && strings.Contains(path.Base(e.Path), cmp.Or(stem, path.Base(e.Target)))
}

// ruleOf returns the rule that refused e. It is false for a refusal that no rule made, and none can lift.
func ruleOf(e *audit.Event) (policy.Rule, bool) {
	return policy.Rule{Kind: e.Rule.Kind, Pattern: e.Rule.Pattern}, e.Reason == ""
}
