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
	// wasSeen says that the log has the very file, and wasStaged that git read it to put it into a commit.
	wasSeen, wasStaged bool
	// namesake is a changed file that the word may be a slip for, or an earlier name of.
	namesake string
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
	return slices.ContainsFunc([]string{name, m.roots.InProject(name)}, func(name string) bool {
		root, local := m.roots.Locate(name)
		return root == m.root && test(local)
	})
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
	// byStem has those that are in a root, by the stem of their last element.
	byStem map[string][]*mention
	aside  []*mention
}

func newMentions() *mentions {
	return &mentions{byWord: map[string]*mention{}, byStem: map[string][]*mention{}}
}

func (ms *mentions) of(r roots, word string) *mention {
	if m := ms.byWord[word]; m != nil {
		return m
	}
	m := &mention{word: word, roots: r, root: r.Dir}
	ms.byWord[word] = m
	name, namesRoot := r.nameOfWord(word)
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
	m.isPath = looksLikePath(word, local)
	stem := stemOf(path.Base(local))
	ms.byStem[stem] = append(ms.byStem[stem], m)
	return m
}

// nameOfWord also reports whether the word says which root it is in.
func (r roots) nameOfWord(word string) (name string, namesRoot bool) {
	name, namesRoot = r.name(r.expanded(path.Clean(word)))
	if further, isGuarded := r.name(r.path(name)); paths.Within(name, "..") && isGuarded && path.IsAbs(further) {
		return further, true
	}
	return name, namesRoot
}

func looksLikePath(word, local string) bool {
	return strings.HasSuffix(word, "/") || strings.HasPrefix(word, "~/") ||
		toolchain.RoleOf(local) != toolchain.Unknown ||
		strings.Contains(word, "/") && (path.Ext(word) != "" || strings.Contains(word, "*"))
}

// stemOf leaves out the case and the ending, in which people slip.
func stemOf(base string) string { return strings.ToLower(strings.TrimSuffix(base, path.Ext(base))) }

// hasHole reports whether a pattern in a root names a hole, what lies in one, or a folder above one.
func (r roots) hasHole(root string, pattern glob.Pattern) bool {
	return slices.ContainsFunc(r.holes(), func(hole string) bool {
		holder, local := r.Locate(hole)
		return holder == root && (pattern.Passes(local) || pattern.Covers(local))
	})
}

// In prose, app/[id]/page.tsx is a name.
var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

var stages = toolchain.RunsGit("add", "commit")

// notice learns from an event what the words for its path stand for.
func (ms *mentions) notice(e *audit.Event, cause Cause) {
	if len(ms.byStem) == 0 {
		return
	}
	for part := range strings.SplitSeq(e.Path, "/") {
		for _, m := range ms.byStem[stemOf(part)] {
			switch {
			case m.mayCover(e.Path):
				m.isPath = true
				m.wasSeen = m.wasSeen || m.covers(e.Path) || cause.Tie == ByPath
				m.wasStaged = m.wasStaged || e.Process != nil && stages(e.Process)
			case m.namesRoot:
				continue
			}
			if e.Changed() && !e.Routine && part == path.Base(e.Path) && !m.roots.isToolsOwn(e.Path) {
				m.namesake = m.roots.local(e.Path)
			}
		}
	}
}

func (r roots) isToolsOwn(name string) bool { return r.isGitData(name) || r.inBuildFolder(name) }

// noticeUpkeep gives up on the words for what a client or a hook keeps, whose changes are not followed.
func (ms *mentions) noticeUpkeep(e *audit.Event) {
	for _, m := range ms.aside {
		if e.Change && (m.covers(e.Path) || e.To != "" && m.covers(e.To)) {
			m.isGuarded, m.isPath = false, false
		}
	}
}
