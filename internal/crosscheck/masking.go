package crosscheck

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/secret"
)

// maskSecrets covers the texts that may quote a command from a transcript or from git, which are
// stored as they were written. It comes after all judging, which needs them whole.
func (f *Findings) maskSecrets() {
	for i, c := range f.Controls {
		if c.Kind == harness.GoalClause {
			f.Controls[i].Text = secret.Mask(c.Text)
		}
	}
	for i, c := range f.Claims {
		f.Claims[i].Text = secret.Mask(c.Text)
	}
	for i, c := range f.Commits {
		f.Commits[i].Subject = secret.Mask(c.Subject)
	}
}

// maskedAnew returns p as this release would have logged it. An earlier one masked less.
func maskedAnew(p *audit.Process) *audit.Process {
	masked := *p
	masked.Argv = secret.MaskArgs(p.Argv)
	return &masked
}
