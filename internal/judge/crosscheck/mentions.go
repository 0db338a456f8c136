package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A mention is a word of a claim that looks like a path. People leave out leading folders, so it
// has a strict reading and a loose one, and a claim is contradicted only under both.
type mention struct {
	word  string
	roots roots
	// root is the one in which the strict reading holds. So does the loose one, if the word names that root.
	root          string
	namesRoot     bool
	strict, loose glob.Pattern
	// isGuarded is false for a word that cannot be a path in a root. Its patterns cover everything.
	isGuarded bool
	// isPath says that the word is known to be a path: "user.name" may not be.
	isPath bool
	isFile bool
}

// covers reports whether the word, read strictly, is name or a folder above it.
func (m *mention) covers(name string) bool { return m.inRoot(m.strict.Covers, name) }

// liesBelow reports whether the word, read strictly, is something in the folder.
func (m *mention) liesBelow(folder string) bool { return m.inRoot(m.strict.Passes, folder) }

// mayCover is covers for the loose reading.
func (m *mention) mayCover(name string) bool { return m.loosely(m.loose.Covers, name) }

// mayBeFile reports whether the word, read loosely, is that very file.
func (m *mention) mayBeFile(name string) bool { return m.isFile && m.loosely(m.loose.Matches, name) }

func (m *mention) inRoot(test func(string) bool, name string) bool {
	root, local := m.roots.Locate(name)
	return root == m.root && test(local)
}

func (m *mention) loosely(test func(string) bool, name string) bool {
	if m.namesRoot {
		return m.inRoot(test, name)
	}
	return test(name)
}

// mentions are those of all the claims, by their word.
type mentions struct {
	byWord map[string]*mention
	// doubted are those that are not yet known to be paths, by their last element.
	doubted map[string][]*mention
	aside   []*mention
}

func newMentions() *mentions {
	return &mentions{byWord: map[string]*mention{}, doubted: map[string][]*mention{}}
}

func (ms *mentions) of(r roots, word string) *mention {
	if m := ms.byWord[word]; m != nil {
		return m
	}
	m := &mention{word: word, roots: r, root: r.Dir}
	ms.byWord[word] = m
	name, namesRoot := r.name(r.expanded(path.Clean(word)))
	if further, isGuarded := r.name(r.path(name)); paths.Within(name, "..") && isGuarded && path.IsAbs(further) {
		name, namesRoot = further, true
	}
	root, local := r.Locate(name)
	strict, err := glob.Compile(literalBrackets.Replace(local))
	loose, looseErr := glob.Compile(path.Join("**", literalBrackets.Replace(local)))
	isOutside := path.IsAbs(name) && !namesRoot || paths.Within(name, "..") || strings.HasPrefix(name, "~")
	if err != nil || looseErr != nil || isOutside || r.hasHole(root, strict) {
		return m
	}
	m.root, m.namesRoot = root, namesRoot
	m.strict, m.loose = strict, loose
	m.isGuarded = true
	m.isFile = path.Ext(word) != ""
	if r.isAside(name) {
		ms.aside = append(ms.aside, m)
	}
	m.isPath = strings.HasSuffix(word, "/") || strings.HasPrefix(word, "~/") ||
		toolchain.RoleOf(local) != toolchain.Unknown ||
		strings.Contains(word, "/") && (m.isFile || strings.Contains(word, "*"))
	if base := path.Base(local); !m.isPath {
		ms.doubted[base] = append(ms.doubted[base], m)
	}
	return m
}

// hasHole reports whether a pattern in a root names a hole, what lies in one, or a folder above one.
func (r roots) hasHole(root string, pattern glob.Pattern) bool {
	return slices.ContainsFunc(r.holes(), func(hole string) bool {
		holder, local := r.Locate(hole)
		return holder == root && (pattern.Passes(local) || pattern.Covers(local))
	})
}

// In prose, app/[id]/page.tsx is a name.
var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// notice takes a name that some event has. That shows a word for it to be a path.
func (ms *mentions) notice(name string) {
	if len(ms.doubted) == 0 {
		return
	}
	for part := range strings.SplitSeq(name, "/") {
		for _, m := range ms.doubted[part] {
			m.isPath = m.isPath || m.mayCover(name)
		}
	}
}

// noticeUpkeep gives up on the words for what a client or a hook keeps, whose changes are not followed.
func (ms *mentions) noticeUpkeep(e *audit.Event) {
	for _, m := range ms.aside {
		if e.Change && (m.covers(e.Path) || e.To != "" && m.covers(e.To)) {
			m.isGuarded, m.isPath = false, false
		}
	}
}
