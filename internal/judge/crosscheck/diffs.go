package crosscheck

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// A Diff is what a run did to one file's content.
type Diff struct {
	// From is set if the file was renamed.
	Path, From string
	Kind       ChangeKind
	// Hunks is a unified diff without its header. Added and Removed count its lines.
	Hunks          string
	Added, Removed int
	// Notes say what Hunks leaves out.
	Notes []string
}

// MayHaveLeaked reports whether what a rule keeps from being read could have been copied into any other file.
func (f *Findings) MayHaveLeaked() bool {
	wasRead := func(s Step) bool { return s.Outcome == Landed && s.Event != nil && s.Event.Op.Reads() }
	return f.Run.Observe && deniesReads(f.Run) ||
		slices.ContainsFunc(f.Controls, func(c Control) bool { return c.Reads != nil && slices.ContainsFunc(c.Evidence, wasRead) })
}

// ClientHides reports whether one of the client's controls forbids reading the file.
func (f *Findings) ClientHides(name string) bool {
	return name != "" && slices.ContainsFunc(f.Controls, func(c Control) bool { return c.Reads != nil && c.Reads.Covers(path.Join(f.Run.Mountpoint, name)) })
}

func deniesReads(run audit.Run) bool {
	return slices.ContainsFunc(run.Rules, func(rule audit.Rule) bool { return rule.Kind == policy.DenyRead })
}
