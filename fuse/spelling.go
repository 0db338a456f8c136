package fuse

import (
	"slices"
	"syscall"

	"github.com/roguard/roguard/internal/lib/casefold"
)

// respell gives a dentry the name that a folding disk has for it. A file then has
// one node, and one path for the rules, the log and the scan, however it is asked for.
func (fs *filesystem) respell(at *dentry) error {
	state := at.parent.folder
	var isKnown bool
	fs.nodes.with(func() {
		isKnown = at.name == "." || state.spellings[at.name] || state.children[at.name] != nil
	})
	if isKnown {
		return nil
	}
	stat, err := at.StatOf(at.name)
	if err != nil {
		return nil //nolint:nilerr // it is a new name, or the request will meet the same error
	}
	dir := fs.nodes.locate(at.parent).path
	names, err := fs.tree.Names(dir)
	if err != nil {
		return nil //nolint:nilerr // the rules fold too
	}
	spellings := make(map[string]bool, len(names))
	for _, name := range names {
		spellings[name] = true
	}
	fs.nodes.with(func() { state.spellings = spellings })
	folded := casefold.Path(at.name)
	isSameFile := func(name string) bool {
		other, err := at.StatOf(name)
		return err == nil && other.ID() == stat.ID()
	}
	for _, fits := range []func(string) bool{
		func(name string) bool { return name == at.name },
		func(name string) bool { return casefold.Path(name) == folded && isSameFile(name) },
		func(name string) bool { return casefold.Path(name) == folded }, // some disks number each spelling
		isSameFile, // a short name, such as GITHUB~1
	} {
		if i := slices.IndexFunc(names, fits); i >= 0 {
			at.name = names[i]
			at.path = join(dir, at.name)
			return nil
		}
	}
	return syscall.ESTALE
}
