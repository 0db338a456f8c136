package report

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// Touches returns a function that says who changed a path: each program, and its call where that is known.
func Touches(f *crosscheck.Findings) func(name string) []string {
	words := newFormatter(f, ampleRows)
	changes := map[string]crosscheck.Change{}
	for _, c := range f.Changes {
		if _, known := changes[c.From]; !known && c.From != "" {
			changes[c.From] = c
		}
		changes[c.Path] = c
	}
	return func(name string) (touches []string) {
		// What moved with its folder has no change of its own.
		for changes[name].Steps == nil && name != path.Dir(name) {
			name = path.Dir(name)
		}
		for _, step := range changes[name].Steps {
			if touch := words.doneBy(step).String(); !slices.Contains(touches, touch) {
				touches = append(touches, touch)
			}
		}
		return touches
	}
}
