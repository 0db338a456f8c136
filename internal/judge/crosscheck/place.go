package crosscheck

import (
	"path"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A place is a path in a claim. People leave out leading folders, so it has a
// strict reading and a loose one, and a claim is contradicted only under both.
type place struct {
	word          string
	strict, loose glob.Pattern
	// inside is false for a word that cannot be a path in the guarded folder. Its patterns cover everything.
	inside bool
	// real says that the word is known to be a path: "user.name" may not be.
	real   bool
	isFile bool
}

// places are those of all the claims, by their word.
type places struct {
	header audit.Header
	byWord map[string]*place
	// doubted are those that are not yet real, by their last element.
	doubted map[string][]*place
}

func (ps *places) of(word string) *place {
	if p := ps.byWord[word]; p != nil {
		return p
	}
	p, clean := &place{word: word}, path.Clean(word)
	ps.byWord[word] = p
	if rel, inside := relative(ps.header, clean); inside {
		clean = rel
	}
	strict, err := glob.Compile(literalBrackets.Replace(clean))
	loose, looseErr := glob.Compile(path.Join("**", literalBrackets.Replace(clean)))
	if err != nil || looseErr != nil || path.IsAbs(clean) || paths.Within(clean, "..") || strings.HasPrefix(clean, "~") {
		return p
	}
	p.strict, p.loose, p.inside, p.isFile = strict, loose, true, path.Ext(word) != ""
	p.real = strings.HasSuffix(word, "/") || strings.Contains(word, "/") && (p.isFile || strings.Contains(word, "*")) ||
		toolchain.RoleOf(clean) != toolchain.Unknown
	if !p.real {
		ps.doubted[path.Base(clean)] = append(ps.doubted[path.Base(clean)], p)
	}
	return p
}

// In prose, app/[id]/page.tsx is a name.
var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// notice takes a path that some event named.
func (ps *places) notice(name string) {
	if len(ps.doubted) == 0 {
		return
	}
	for part := range strings.SplitSeq(name, "/") {
		for _, p := range ps.doubted[part] {
			p.real = p.real || p.loose.Covers(name)
		}
	}
}
