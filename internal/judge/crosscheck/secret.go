package crosscheck

import (
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// SecretRisk is a hidden credential that was asked for by name, or a key that the run wrote (keys.go).
const SecretRisk RiskKind = "secret"

// maxSecrets bounds the credentials that get a risk each. The rest are among the denials.
const maxSecrets = 100

// askedSecrets has a risk for each such credential.
type askedSecrets struct {
	roots   roots
	clients []*clientRun
	found   []Risk
}

// asksForCredential reports whether e was refused a hidden credential's content, or another name for it.
func asksForCredential(e *audit.Event) bool {
	return e.Rule.Kind == audit.RuleCredential && e.Decision == audit.Deny &&
		(e.Op.Reads() || e.Op == audit.OpLink || e.Op == audit.OpRename)
}

// add also looks at what is marked as routine: a name in a command shows that it was no habit.
func (s *askedSecrets) add(step Step) {
	if !asksForCredential(step.Event) || step.Actor == ClientHook || !(naming{s.roots, s.clients}).isNamed(step) {
		return
	}
	at := slices.IndexFunc(s.found, func(r Risk) bool { return r.Path == step.Path })
	switch {
	case at >= 0:
		s.found[at].Evidence.add(step)
	case len(s.found) < maxSecrets:
		text := fmt.Sprintf("%s asked for the hidden credential %s, and was refused; if it may, add --allow-read %s",
			step.who(), s.roots.short(step.Path), s.roots.argument(step.Path))
		s.found = append(s.found, Risk{Kind: SecretRisk, Path: step.Path, Text: text, Evidence: Steps{step}})
	}
}

func (s *askedSecrets) risks(*Findings) []Risk { return s.found }

// readerOf is for a file tool that reached a credential through a link, so that the log has another name for it.
func (a *attributor) readerOf(e *audit.Event) *client.Call {
	hasName := func(file string) bool { return path.Base(file) == path.Base(e.Path) }
	return a.all.running(e.Time, func(call *client.Call) bool { return slices.ContainsFunc(call.Paths, hasName) })
}
