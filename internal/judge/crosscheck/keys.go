package crosscheck

import (
	"fmt"
	"slices"
)

// A WrittenKey says where the run put a private key or an issued token.
type WrittenKey struct {
	// Kind names it for people.
	Kind, Path string
	Line       int
	// Commit is the first that has it, or "" if it is only in the file.
	Commit string
}

// keyRisks has one for each file. A commit that somebody else made is not the run's doing.
func (c *Checker) keyRisks(f *Findings) (risks []Risk) {
	if c.History == nil {
		return nil
	}
	for _, key := range c.History.Keys {
		if slices.ContainsFunc(risks, func(r Risk) bool { return r.Path == key.Path }) {
			continue
		}
		risk := Risk{Kind: SecretRisk, Path: key.Path, Evidence: f.lastStepOn(key.Path)}
		where := fmt.Sprintf("%s, line %d", c.roots.short(key.Path), key.Line)
		risk.Text = fmt.Sprintf("%s was written into %s; if it is real, take it out; look with: roguard diff %s",
			key.Kind, where, f.Run.ID)
		if at := slices.IndexFunc(f.Commits, func(c Commit) bool { return c.ID == key.Commit }); at >= 0 {
			commit := f.Commits[at]
			if commit.Unguarded && len(risk.Evidence) == 0 {
				continue
			}
			if commit.Made != nil {
				risk.Evidence = inOrder(risk.Evidence, Steps{*commit.Made})
			}
			risk.Text = fmt.Sprintf("%s was committed in %s; if it is real, revoke it, since git keeps it; "+
				"look with: git show %.12s", key.Kind, where, key.Commit)
		}
		risks = append(risks, risk)
	}
	return risks
}
