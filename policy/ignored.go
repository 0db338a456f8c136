package policy

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// ignored is the part of the preset auto that follows the project's ignore files. Of what those covered at the start,
// it opens the new names and the build output. The rest is somebody's only copy: settings, notes and databases.
type ignored struct {
	Rule
	start     *survey
	checkouts checkouts
	packages  []projectPackage
	// outputs are the folders and programs that are known for build output by what they held.
	outputs map[string]*git.IgnoreLine
	made    *madeNames
	// isFresh says that no name counts as having been there at the start.
	isFresh bool

	// spellings returns the names from the start, by how casefold.Path spells them. isFolded says that paths come so.
	spellings func() map[string][]string
	isFolded  bool
}

func (p *Policy) newIgnored(origin string) *ignored {
	ig := &ignored{
		Rule:  Rule{Kind: Preset, Pattern: toolchain.AutoPreset, Origin: origin},
		start: p.surveyed(), checkouts: p.checkouts, packages: p.packages, made: &madeNames{},
	}
	ig.outputs = ig.findOutputs()
	ig.spellings = ig.lazySpellings()
	return ig
}

// about returns the rules for s. A new worktree has none of the project's ignored files, and a build must make them.
func (ig *ignored) about(s subject) *ignored {
	if ig == nil || !s.isInNewWorktree {
		return ig
	}
	fresh := *ig
	fresh.isFresh = true
	return &fresh
}

func (ig *ignored) decide(access Access, name string) Decision {
	switch {
	case ig == nil:
		return Decision{}
	case ig.isFolded:
		return ig.decideFolded(access, name)
	}
	return ig.decideExact(access, name)
}

func (ig *ignored) decideExact(access Access, name string) Decision {
	if ig.checkouts.tracks(name) {
		return Decision{}
	}
	isOld := !ig.isFresh && ig.start.mayHave(name)
	isFolder := access == Folder || access == Write && ig.start.isFolder(name)
	line, outermost := ig.checkouts.match(name, isFolder)
	if line != nil && passesGit(outermost) {
		return Decision{} // Many projects ignore logs, and none means .git/logs.
	}
	if output := ig.asOutput(name, isFolder, line, outermost); output != nil {
		return ig.allow("build output", output)
	}
	if database, isSidecar := paths.SQLiteDatabase(name); isSidecar && access == Write && !isOld {
		if decision := ig.decideExact(Write, database); decision.isForMaker {
			return decision
		}
		return Decision{}
	}
	if c, rel := ig.checkouts.around(name); line == nil && access == Folder && c.ignores != nil && !passesGit(name) {
		line = c.ignores.Through(rel)
	}
	if isOld || line == nil || ig.ignoresEverything(line) || ig.wouldMark(name) {
		return Decision{}
	}
	decision := ig.allow("new", line)
	decision.isForMaker = true
	return decision
}

// ignoresEverything is true of the * before a list of what a project keeps. That does not tell output from source.
func (ig *ignored) ignoresEverything(line *git.IgnoreLine) bool {
	if !line.IsCatchAll() {
		return false
	}
	folder, inside := paths.Relative(filepath.Dir(line.File), ig.start.dir)
	return !inside || path.Base(line.File) != git.IgnoreFile || ig.checkouts[folder] != nil ||
		slices.ContainsFunc(ig.packages, func(p projectPackage) bool { return p.Dir == folder })
}

func (ig *ignored) allow(as string, line *git.IgnoreLine) Decision {
	file, _ := paths.Relative(line.File, ig.start.dir)
	rule := ig.Rule
	rule.Origin = fmt.Sprintf("%s, and ignored by %s:%d: %s", as, cmp.Or(file, line.File), line.Number, line.Text)
	return Decision{Allowed: true, Rule: rule}
}
