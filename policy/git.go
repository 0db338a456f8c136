package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// gitSettings are the names in a git folder that hold code or config. commondir
// would make git take both from elsewhere.
var gitSettings = []string{"hooks", "config", "config.worktree", "commondir"}

// ownGitFolder returns the folder in root that holds its repository, relative to root.
func ownGitFolder(root string) string {
	if r, ok := git.FromWorktree(root); ok {
		if rel, inside := paths.Relative(r.CommonDir, root); inside && rel != "." {
			return rel
		}
	}
	return ".git"
}

// protectedInGit returns git's protected names for the working tree at root.
func protectedInGit(root string) []protectedName {
	own := ownGitFolder(root)
	names := protectedInRepository(root, filepath.Join(root, own))
	if own != dotGit {
		names = append(protectedInGitFolder(dotGit, nil), names...)
	}
	return names
}

// protectedInBareGit returns the protected names of a git folder that is guarded without its working tree. Nothing
// is vetted there, so no new worktree or link may lead git to other settings.
func protectedInBareGit(folder string) []protectedName {
	return append(protectedInRepository(folder, folder),
		protectedName{pattern: "worktrees/*/commondir"},
		protectedName{pattern: "worktrees", linksOnly: true},
		protectedName{pattern: "modules", linksOnly: true})
}

// protectedInRepository returns the protected names in the git folder own, relative to root.
func protectedInRepository(root, own string) (names []protectedName) {
	pattern := func(folder string) string {
		rel, _ := paths.Relative(folder, root)
		return glob.Escape(rel)
	}
	worktrees, submodules := git.NestedGitDirs(own)
	// Those made during the run are left out, or `git worktree add` could not work.
	for _, worktree := range worktrees {
		names = append(names,
			protectedName{pattern: pattern(worktree) + "/commondir"},
			protectedName{pattern: pattern(worktree) + "/gitdir"})
	}
	// To a pattern, the folder of a submodule called hooks looks like another's
	// hooks. Such a one is left out of the patterns above it, and gets its own.
	misleading := slices.DeleteFunc(submodules, func(folder string) bool {
		return !slices.ContainsFunc(strings.Split(folder[len(own):], "/"), func(name string) bool {
			return name == "refs" || slices.Contains(gitSettings, name)
		})
	})
	for _, folder := range append([]string{own}, misleading...) {
		var below []string
		for _, other := range misleading {
			if other != folder && paths.Within(other, folder) {
				below = append(below, pattern(other))
			}
		}
		names = append(names, protectedInGitFolder(pattern(folder), below)...)
	}
	return names
}

func protectedInGitFolder(folder string, except []string) []protectedName {
	names := []protectedName{{pattern: folder + "/worktrees/*/config.worktree"}}
	for _, setting := range gitSettings {
		names = append(names, protectedName{pattern: folder + "/" + setting})
		for _, modules := range []string{folder + "/modules/**/", folder + "/worktrees/*/modules/**/"} {
			// A branch may be called config or hooks, and so may a folder on the way to a submodule.
			refs := []string{modules + "refs/heads", modules + "refs/tags", modules + "refs/remotes"}
			names = append(names, protectedName{
				pattern:   modules + setting,
				nameOnly:  setting == "config",
				except:    append(refs, except...),
				ofModules: true,
			})
		}
	}
	return names
}

// placeGit gives the git preset the git folders that exist now. It may make a new one only for a submodule.
func (p *Policy) placeGit(g *grants) {
	var folders []string
	for _, root := range repositoryRoots(p.dir, ".") {
		root = filepath.Join(p.dir, root)
		folders = append(folders, filepath.Join(root, ownGitFolder(root)))
	}
	g.setRoots(p.withNested(folders...))
	g.clones = compilePresetPatterns(p.absentSubmodules())

	switch r, found := git.Find(p.dir); {
	case !found:
		p.warnf("%s (%s) finds no repository; run `git init` first", g.Rule, g.Origin)
	case paths.Within(r.CommonDir, p.dir):
	case p.repository != "":
		holder, there := p.innermost(p.repository), *g
		there.clones = nil
		there.setRoots(holder.withNested(p.repository))
		holder.presets = append(holder.presets, there)
	case p.outsideRepository() != "":
		p.warnf("%s (%s) does not cover %s, which is outside the folder; "+
			"give --preset git on the command line", g.Rule, g.Origin, r.CommonDir)
	default:
		p.warnf("%s (%s) does not cover %s, which does not link back to %s; "+
			"for a worktree that was moved, run `git worktree repair`",
			g.Rule, g.Origin, r.CommonDir, r.Worktree)
	}
}

// withNested returns the git folders, and those of their worktrees and submodules, relative to the root.
func (p *Policy) withNested(folders ...string) (all []string) {
	for _, folder := range folders {
		worktrees, submodules := git.NestedGitDirs(folder)
		for _, one := range slices.Concat([]string{folder}, worktrees, submodules) {
			rel, _ := paths.Relative(one, p.dir)
			all = append(all, rel)
		}
	}
	return all
}

// outsideRepository returns the git folder that Dir belongs to, if that lies outside Dir and names it as its own.
func (p *Policy) outsideRepository() string {
	r, found := git.Find(p.dir)
	if !found || paths.Within(r.CommonDir, p.dir) || paths.Within(r.GitDir, p.dir) || !r.LinksBack() {
		return ""
	}
	return r.CommonDir
}

// addRepository makes a root of the git folder outside Dir, if the user has given the git preset. It gets no
// scan: other worktrees are meant to change it during the run, and it can be far larger than this one.
func (p *Policy) addRepository(presets []config.Preset) {
	isGiven := func(use config.Preset) bool { return use.Name == toolchain.GitPreset && use.MayGrantOutside }
	if !slices.ContainsFunc(presets, isGiven) {
		return
	}
	p.repository = p.outsideRepository()
	holder := p.innermost(p.repository)
	if p.repository != "" && (holder == nil || !holder.scanned && holder.dir != p.repository) {
		p.attach(Root{Path: p.repository})
	}
}

// Repository returns the git folder outside Dir that the git preset covers, or "", and the settings in it.
func (p *Policy) Repository() (folder string, settings []string) {
	if p.repository == "" {
		return "", nil
	}
	holder := p.innermost(p.repository)
	for _, rel := range holder.withNested(p.repository) {
		for _, name := range append([]string{"gitdir", "info/attributes", "objects/info/alternates"}, gitSettings...) {
			settings = append(settings, filepath.Join(holder.dir, rel, name))
		}
	}
	return p.repository, settings
}
