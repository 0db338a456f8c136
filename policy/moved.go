package policy

import (
	"path"
	"path/filepath"
	"slices"
)

// Rules go by paths, and the user may rename a folder from outside while a run is going. So the gate also knows some
// files and folders by their identity, and asks here about one that turns up under another name.

// A Landmark is a file or folder that must keep its protection wherever it is moved.
type Landmark struct {
	// Path is absolute, and is where it was at the start.
	Path string
	// isFenced says that no other root may serve anything in it.
	isFenced bool
}

// Landmarks returns the roots, the folders of runs, and what is hidden along with the folders that hold it.
func (p *Policy) Landmarks() (all []Landmark) {
	fenced := p.fencedFolders()
	var hidden []string
	for _, one := range p.Hidden() {
		hidden = append(hidden, one.Path, filepath.Dir(one.Path))
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(fenced, hidden)))) {
		if name != "" {
			all = append(all, Landmark{Path: name, isFenced: slices.Contains(fenced, name)})
		}
	}
	return all
}

// MeetsLandmarks reports whether this root must look out for them. A project is usually spared the cost.
func (p *Policy) MeetsLandmarks() bool {
	return !p.scanned || len(p.fences) > 0 || p.HoldsCredentials()
}

// DecideMoved judges any access to rest, which is a path in a landmark that has been found at the path at.
func (p *Policy) DecideMoved(by Actor, mark Landmark, at, rest string) Decision {
	switch {
	case mark.Path == filepath.Join(p.dir, at), mark.Path == p.dir: // It has not moved, or is bound here too.
		return Decision{Allowed: true}
	case mark.isFenced:
		return Decision{Rule: Rule{Kind: Protected, Pattern: at, Origin: builtIn}}
	}
	return p.decideByOtherName(by, path.Join(at, rest), filepath.Join(mark.Path, rest))
}
