package crosscheck

import (
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/paths"
)

// credentialReads has each program's first read of each credential that builds need.
type credentialReads struct {
	steps []Step
	seen  map[[2]string]bool
}

func (c *Checker) noteCredentialRead(e *audit.Event, cause Cause) {
	if e.Op != audit.OpRead || e.Decision == audit.Deny || !path.IsAbs(e.Path) || e.Time.Before(c.since) {
		return
	}
	if name, inHome := paths.Relative(e.Path, c.roots.Home); !inHome || !credential.IsForBuilds(name) {
		return
	}
	key := [2]string{e.Path}
	if e.Process != nil {
		key[1] = e.Process.Exe
	}
	if reads := &c.credentialReads; !reads.seen[key] {
		reads.seen[key] = true
		reads.steps = append(reads.steps, stepOf(new(*e), cause))
	}
}
