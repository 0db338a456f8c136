package suggest

import (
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

// A branch is a name in the tree of those that need a rule.
type branch struct {
	name     string
	children map[string]*branch
	// wanted says that the name itself needs one, which covers all below it.
	wanted bool
}

// cover returns few patterns that cover names, and little else that is in project.
// It leaves out a name that can be neither spelled nor covered from above.
func cover(project fs.FS, names []string) []string {
	root := &branch{name: "."}
	for _, name := range names {
		root.insert(name)
	}
	return root.patterns(project)
}

func (b *branch) insert(name string) {
	for part := range strings.SplitSeq(name, "/") {
		if b.children == nil {
			b.children = map[string]*branch{}
		}
		if b.children[part] == nil {
			b.children[part] = &branch{name: path.Join(b.name, part)}
		}
		b = b.children[part]
	}
	b.wanted = true
}

func (b *branch) patterns(project fs.FS) (patterns []string) {
	own, ok := spell(b.name)
	switch {
	case !ok:
		return nil
	case b.wanted:
		return []string{own}
	}
	// What git keeps is too varied for a neighbour to say anything about it.
	mayWiden := !slices.Contains(strings.Split(b.name, "/"), ".git")
	kinds := map[string][]string{}
	for _, part := range slices.Sorted(maps.Keys(b.children)) {
		child := b.children[part]
		if b.comesWithDatabase(project, part) {
			continue
		}
		if extension := path.Ext(part); mayWiden && child.isFile(project) && isPlain(extension) && extension != part {
			kinds[extension] = append(kinds[extension], child.patterns(project)...)
		} else {
			patterns = append(patterns, child.patterns(project)...)
		}
	}
	count := len(patterns)
	for extension, files := range kinds {
		count += len(files)
		if len(files) > tooMany || len(files) >= few && b.untouchedOfKind(project, extension) <= len(files) {
			files = []string{own + "/*" + extension}
		}
		patterns = append(patterns, files...)
	}
	if mayWiden && b.name != "." && (len(patterns) > tooMany || count >= few && len(patterns) > 1 && b.isMostlyWanted(project)) {
		return []string{own}
	}
	slices.Sort(patterns)
	return patterns
}

func (b *branch) comesWithDatabase(project fs.FS, name string) bool {
	database, isSidecar := paths.SQLiteDatabase(name)
	return isSidecar && b.children[name].children == nil && b.children[database].isFile(project)
}

func (b *branch) isFile(project fs.FS) bool {
	if b == nil || !b.wanted || b.children != nil {
		return false
	}
	info, err := fs.Lstat(project, b.name)
	return err != nil || !info.IsDir()
}

func isPlain(extension string) bool {
	pattern, ok := spell(extension)
	return ok && pattern == extension && len(extension) > 1
}

func (b *branch) untouchedOfKind(project fs.FS, extension string) (count int) {
	entries, _ := fs.ReadDir(project, b.name) // a folder that has gone holds nothing else
	for _, entry := range entries {
		if path.Ext(entry.Name()) == extension && b.children[entry.Name()] == nil {
			count++
		}
	}
	return count
}

func (b *branch) isMostlyWanted(project fs.FS) bool {
	wanted := b.countWanted()
	return b.untouched(project, wanted) <= wanted
}

func (b *branch) countWanted() (count int) {
	if b.wanted {
		return 1
	}
	for _, child := range b.children {
		count += child.countWanted()
	}
	return count
}

// untouched counts the files below b that need no rule, and stops once it is past limit.
func (b *branch) untouched(project fs.FS, limit int) (count int) {
	entries, _ := fs.ReadDir(project, b.name)
	for _, entry := range entries {
		child := b.children[entry.Name()]
		switch {
		case count > limit:
			return count
		case child != nil && child.wanted:
		case !entry.IsDir():
			count++
		case child != nil:
			count += child.untouched(project, limit-count)
		default:
			count += (&branch{name: path.Join(b.name, entry.Name())}).untouched(project, limit-count)
		}
	}
	return count
}
