package crosscheck

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
)

// maskSecrets covers the texts that may quote a command from a transcript or from git, which are
// stored as they were written. It comes after all judging, which needs them whole.
func (f *Findings) maskSecrets() {
	for i, c := range f.Controls {
		if c.Kind == client.GoalClause {
			f.Controls[i].Text = redact.Mask(c.Text)
		}
	}
	for i, c := range f.Claims {
		f.Claims[i].Text = redact.Mask(c.Text)
	}
	for i, c := range f.Commits {
		f.Commits[i].Subject = redact.Mask(c.Subject)
	}
}

// maskedAnew returns p as this release would have logged it. An earlier one masked less.
func maskedAnew(p *audit.Process) *audit.Process {
	masked := *p
	masked.Argv = redact.MaskArgs(p.Argv)
	return &masked
}
