package undo

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
)

// shallow lists the commits whose parents a repository has not fetched.
const shallow = "shallow"

// planShallow keeps those that the run added to the list, if their parents are indeed missing.
// The run's objects stay, and git takes a repository for broken once a ref leads to such a commit.
func (r *Repository) planShallow() {
	s := r.stepAt(shallow)
	if s == nil || s.Action == done || s.Action == Refuse && !s.Forcible {
		return
	}
	original, err := r.read(s, before)
	if err != nil {
		return // Checking the copies reports it.
	}
	present, _ := r.read(s, now) // A list that cannot be read is of no use to git either.
	objects, err := r.database()
	if err == nil {
		err = objects.SetShallow(string(original))
	}
	wanted, listed := strings.Fields(string(original)), strings.Fields(string(present))
	count := len(wanted)
	for _, id := range listed {
		if git.IsID(id) && !slices.Contains(wanted[:count], id) && (err != nil || objects.LacksAncestors(id)) {
			wanted = append(wanted, id)
		}
	}
	isExtended := len(wanted) > count
	slices.Sort(wanted)
	content := strings.Join(wanted, "\n") + "\n"
	switch {
	case isExtended && content == string(present):
		s.skip()
	case s.Action == Refuse:
		content = string(present)
	case isExtended:
		r.write(shallow, []byte(content))
	default:
		return
	}
	if err == nil {
		_ = objects.SetShallow(content) // If this fails, the commits that need it are taken for damaged.
	}
}
