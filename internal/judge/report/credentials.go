package report

import (
	"slices"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/suggest"
)

// credentialNotes names the flag for each hidden credential that could not be read, unless a risk already does.
// A search of the home folder meets many, so only the first few are named.
func (f formatter) credentialNotes() (notes []phrase) {
	refused := suggest.Credentials{}
	for _, d := range f.Denials {
		isRisk := func(r crosscheck.Risk) bool { return r.Kind == crosscheck.SecretRisk && r.Path == d.Path }
		if !slices.ContainsFunc(f.Risks, isRisk) {
			refused.Add(&f.Run.Header, d.Event)
		}
	}
	const few = 3
	hints := refused.Hints()
	for _, h := range hints[:min(len(hints), few)] {
		notes = append(notes,
			phrasef("%v is a hidden credential; if the command may have it, add %v", f.path(h.Paths[0]), code(h.Flag)))
	}
	return notes
}
