package neutral

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/glob"
)

// A pathSet's patterns start from the filesystem's root.
type pathSet struct{ listed, except []glob.Pattern }

// newPathSet returns nil if nothing is listed.
func newPathSet(dir string, listed, except []string) (set client.Paths, err error) {
	var s pathSet
	s.listed, err = compile(dir, listed)
	if err != nil || s.listed == nil {
		return nil, err
	}
	s.except, err = compile(dir, except)
	return s, err
}

func compile(dir string, texts []string) (patterns []glob.Pattern, err error) {
	for _, text := range texts {
		if text == "" {
			return nil, errors.New("an empty pattern")
		}
		if !path.IsAbs(text) {
			text = path.Join(glob.Escape(dir), text)
		}
		pattern, err := glob.Compile(fromRoot(text))
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func fromRoot(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func anyFits(patterns []glob.Pattern, fits func(glob.Pattern, string) bool, name string) bool {
	return slices.ContainsFunc(patterns, func(p glob.Pattern) bool { return fits(p, fromRoot(name)) })
}

func (s pathSet) has(fits func(glob.Pattern, string) bool, name string) bool {
	return (anyFits(s.listed, glob.Pattern.Covers, name) || anyFits(s.listed, fits, name)) &&
		!anyFits(s.except, glob.Pattern.Covers, name)
}

// Covers leaves out the folders on the way to an exception, which may have to be made.
func (s pathSet) Covers(name string) bool {
	return s.has(glob.Pattern.Covers, name) && !anyFits(s.except, glob.Pattern.Passes, name)
}
func (s pathSet) Reaches(dir string) bool { return s.has(glob.Pattern.Leads, dir) }
func (s pathSet) Holds(dir string) bool   { return s.has(glob.Pattern.Holds, dir) }
