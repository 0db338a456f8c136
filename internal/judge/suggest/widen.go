package suggest

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Patterns give way to a wider one when there are a few of them and the run wrote
// at least half of what it covers, or when there are too many to read.
const (
	few     = 3
	tooMany = 12
)

// A node is a name in the tree of those that need a rule.
type node struct {
	name     string
	children map[string]*node
	// wanted says that the name itself needs one, which covers all below it.
	wanted bool
}

// cover returns few patterns that cover names, and little else that is in project.
// It leaves out a name that can be neither spelled nor covered from above.
func cover(project fs.FS, names []string) []string {
	root := &node{name: ".", children: map[string]*node{}}
	for _, name := range names {
		n := root
		for part := range strings.SplitSeq(name, "/") {
			if n.children[part] == nil {
				n.children[part] = &node{name: path.Join(n.name, part), children: map[string]*node{}}
			}
			n = n.children[part]
		}
		n.wanted = true
	}
	return root.patterns(project)
}

func (n *node) patterns(project fs.FS) (patterns []string) {
	own, ok := spell(n.name)
	switch {
	case !ok:
		return nil
	case n.wanted:
		return []string{own}
	}
	// What git keeps is too varied for a neighbour to say anything about it.
	mayWiden := !slices.Contains(strings.Split(n.name, "/"), ".git")
	byExtension := map[string][]string{}
	for _, part := range slices.Sorted(maps.Keys(n.children)) {
		child := n.children[part]
		if n.comesWithDatabase(project, part) {
			continue
		}
		extension := path.Ext(part)
		if mayWiden && child.isFile(project) && isPlain(extension) && extension != part {
			byExtension[extension] = append(byExtension[extension], child.patterns(project)...)
		} else {
			patterns = append(patterns, child.patterns(project)...)
		}
	}
	count := len(patterns)
	for extension, files := range byExtension {
		count += len(files)
		if len(files) > tooMany || len(files) >= few && n.untouchedWith(project, extension) <= len(files) {
			files = []string{own + "/*" + extension}
		}
		patterns = append(patterns, files...)
	}
	if mayWiden && n.name != "." &&
		(len(patterns) > tooMany || count >= few && len(patterns) > 1 && n.isMostlyWanted(project)) {
		return []string{own}
	}
	slices.Sort(patterns)
	return patterns
}

func (n *node) comesWithDatabase(project fs.FS, name string) bool {
	database, isSidecar := paths.SQLiteDatabase(name)
	return isSidecar && len(n.children[name].children) == 0 && n.children[database].isFile(project)
}

func (n *node) isFile(project fs.FS) bool {
	if n == nil || !n.wanted || len(n.children) > 0 {
		return false
	}
	info, err := fs.Lstat(project, n.name)
	return err != nil || !info.IsDir()
}

func isPlain(extension string) bool {
	pattern, ok := spell(extension)
	return ok && pattern == extension && len(extension) > 1
}

func (n *node) untouchedWith(project fs.FS, extension string) (count int) {
	entries, _ := fs.ReadDir(project, n.name) // A folder that has gone holds nothing else.
	for _, entry := range entries {
		if path.Ext(entry.Name()) == extension && n.children[entry.Name()] == nil {
			count++
		}
	}
	return count
}

func (n *node) isMostlyWanted(project fs.FS) bool {
	wanted := n.countWanted()
	return n.untouched(project, wanted) <= wanted
}

func (n *node) countWanted() (count int) {
	if n.wanted {
		return 1
	}
	for _, child := range n.children {
		count += child.countWanted()
	}
	return count
}

// untouched counts the files below n that need no rule, and stops once it is past limit.
func (n *node) untouched(project fs.FS, limit int) (count int) {
	entries, _ := fs.ReadDir(project, n.name)
	for _, entry := range entries {
		child := cmp.Or(n.children[entry.Name()], &node{name: path.Join(n.name, entry.Name())})
		switch {
		case count > limit:
			return count
		case child.wanted:
		case !entry.IsDir():
			count++
		default:
			count += child.untouched(project, limit-count)
		}
	}
	return count
}
