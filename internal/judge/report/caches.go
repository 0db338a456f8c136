package report

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/escape"
)

// sharedCaches names those through which the run may have left code for the user's other work.
func (f formatter) sharedCaches() section {
	caches := f.Run.Caches
	said := func(what string) func(string) string {
		return func(cache string) string { return string(f.path(cache)) + what }
	}
	lines := slices.Concat(mapped(caches.Changed, said(" changed")), mapped(caches.Unknown, said(" may have changed")))
	return list(phrasef("Caches that your other work uses too"), lines, f.max.rows)
}

type jsonCaches struct {
	Layered []escape.String `json:"layered"`
	Changed []escape.String `json:"changed"`
	Unknown []escape.String `json:"unknown"`
}

// cachesJSON returns nil if the log says nothing of them.
func cachesJSON(c audit.Caches) *jsonCaches {
	if len(c.Layered)+len(c.Changed)+len(c.Unknown) == 0 {
		return nil
	}
	return &jsonCaches{texts(c.Layered), texts(c.Changed), texts(c.Unknown)}
}
