package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// Git changes a config by writing all of it to a lock file, and renaming that over it. Whoever may write the lock may
// do that, even to a protected config, as long as the keys that change are harmless. A repository that the run makes
// also needs the files that lead to it. Such files are vetted: judged by their content.

const lockEnding = ".lock"

// A Content is what a change would make of a vetted file.
type Content struct {
	// First is what the file held when the run first came to change it. Was and Wanted are nil if they are not known.
	First, Was, Wanted []byte
}

// MayVet is a quick test of a path's last name. It is true for all that Vets is true for.
func MayVet(name string) bool {
	if name == "" || !strings.ContainsRune(".cCp", rune(name[0])) && name[0] < 0x80 {
		return false
	}
	name = strings.TrimSuffix(casefold.Path(name), lockEnding)
	return name == dotGit || slices.Contains(gitSettings, name) || slices.Contains(git.LFSHooks, name)
}

// Vets reports whether a file at path may only be given content that DecideContent allows.
func (p *Policy) Vets(path string) bool {
	_, isNew := p.vetted(path)
	return isNew || p.isKeptConfig(path) || p.IsConfigLock(path) || p.isLFSHook(path)
}

// IsConfigLock reports whether name is the lock of a config that is not writable. Any content may be written to it,
// but no file may be moved or linked there: a write through its other name would not be seen.
func (p *Policy) IsConfigLock(name string) bool {
	config, isLock := strings.CutSuffix(name, lockEnding)
	return isLock && p.isKeptConfig(config)
}

// isKeptConfig reports whether name is a config that is not writable, though no rule of the user's says so.
func (p *Policy) isKeptConfig(name string) bool {
	folder, base := paths.Split(name)
	return (base == "config" || base == "config.worktree") && p.isKeptSetting(folder, base, name)
}

// isLFSHook reports whether name is a hook that is not writable, but that Git LFS may install.
func (p *Policy) isLFSHook(name string) bool {
	hooks, base := paths.Split(name)
	if !slices.Contains(git.LFSHooks, base) {
		return false
	}
	folder, setting := paths.Split(hooks)
	return setting == "hooks" && p.isKeptSetting(folder, setting, name)
}

// isKeptSetting is for name, which is or lies in a setting of folder. That has yet to be shown to be a git folder.
func (p *Policy) isKeptSetting(folder, setting, name string) bool {
	inGit := path.Join(folder, setting)
	if p.isGit {
		inGit = path.Join(dotGit, inGit)
	}
	g, _ := parseGitPath(inGit)
	isPresets := func(g grants) bool { return g.Pattern == toolchain.GitPreset && slices.Contains(g.roots, folder) }
	if (g.setting != setting || g.inSetting != "") && !slices.ContainsFunc(p.presets, isPresets) {
		return false
	}
	decision := p.Decide(Write, name)
	return !decision.Allowed && (decision.Rule.Kind == Protected || decision.Rule.Kind == "")
}

// DecideLFSHook is Decide for making a file and filling it. A hook of Git LFS may be added by whoever may save the
// config, if DecideContent allows it too.
func (p *Policy) DecideLFSHook(name string) Decision {
	if p.isLFSHook(name) {
		if save := p.Decide(Write, path.Join(name, "../../config"+lockEnding)); save.Allowed {
			return save
		}
	}
	return p.Decide(Write, name)
}

// DecideSave is Decide for the name to, when the file from is renamed onto it. DecideContent has to allow it too.
func (p *Policy) DecideSave(from, to string) Decision {
	if from == to+lockEnding && p.isKeptConfig(to) {
		return p.Decide(Write, from)
	}
	return p.Decide(Write, to)
}

// DecideContent judges a change to the file at name, which Decide or DecideSave allows.
// key is the setting for which a config is refused, if there is one.
func (p *Policy) DecideContent(name string, c Content) (decision Decision, key string) {
	g, isNew := p.vetted(name)
	refusal := Decision{Rule: Rule{Kind: Protected, Pattern: name, Origin: builtIn}}
	switch {
	case p.IsConfigLock(name):
		refusal.Allowed = c.Wanted != nil
		return refusal, ""
	case p.isLFSHook(name):
		refusal.Allowed = git.IsLFSHook(path.Base(name), c.Wanted)
		return refusal, ""
	case p.isKeptConfig(name):
		isNew = false
		g, _ = parseGitPath(name)
	case isNew:
		refusal.Rule = p.nested.git[g.setting].Rule
	default:
		return Decision{Allowed: true}, ""
	}
	isHarmful := true
	switch {
	case c.Wanted == nil:
	case isNew && (g.setting == dotGit || g.setting == "commondir"):
		isHarmful = !p.isSafePointer(g, name, c.Wanted)
	case c.Was != nil:
		key, isHarmful = git.ConfigChange{
			First: c.First, Was: c.Was, Wanted: c.Wanted,
			// A new worktree's config overrides that of its repository, which need not be new.
			IsNew:     isNew && (g.setting == "config" || g.root != "."),
			Overrides: casefold.Path(path.Base(name)) == "config.worktree",
			MayWorkIn: func(tree string) bool { return p.mayWorkIn(g, name, tree, isNew) },
		}.Harm()
	}
	if isHarmful {
		return refusal, key
	}
	return Decision{Allowed: true}, ""
}

// mayWorkIn reports whether the config at name may have tree as its working tree. Git would later write there, so it
// must be a place where the run could begin a repository. Of those from before the run, only a submodule is given one.
func (p *Policy) mayWorkIn(g gitPath, name, tree string, isNew bool) bool {
	folder := paths.Absolute(filepath.Join(p.dir, path.Dir(name)), tree)
	if p.isWorktreeOfConfig(folder, name) {
		return isPlainPath(tree)
	}
	rel, inside := paths.Relative(folder, p.dir)
	mayMove := isNew && g.root != "." || isInModules(path.Join(dotGit, g.below))
	return mayMove && isPlainPath(tree) && inside && paths.Within(rel, g.root) && !passesGit(rel) &&
		p.Decide(Write, path.Join(rel, dotGit)).Allowed
}
