package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A protectedName makes a later, unguarded process run code or change its rules.
type protectedName struct {
	pattern string
	// nameOnly leaves what is below the name to the other rules.
	nameOnly bool
	// linksOnly refuses only symbolic links there.
	linksOnly bool
	except    []string
	ofNested  bool
	// ofModules says that it stands for a setting in any submodule, even one that the run makes.
	ofModules bool
}

const (
	dotGit  = ".git"
	builtIn = "built in"
)

// rootSettings are obeyed only at the top of a working tree. Packages and generators put them anywhere.
var rootSettings = []string{".vscode/tasks.json", ".github/workflows"}

// toolSettings are protected at any depth, but for rootSettings. Each is in lower case.
var toolSettings = slices.Concat(
	registry.Collect(func(c *client.Client) []string { return c.Protected }),
	[]string{".mcp.json", ".envrc", ".husky"},
	rootSettings,
)

// A protection is a protectedName at one root.
type protection struct {
	matcher
	nameOnly, linksOnly, ofModules bool
	except                         []matcher
	// liftedBy holds the allow rules that spell the name out.
	liftedBy []matcher
	// ofNested says that it is protected for a nested repository's sake, and may be removed with that.
	ofNested bool
	// atRootOnly says that it is one of rootSettings.
	atRootOnly bool
}

func (n *protection) denies(access Access, s subject) bool {
	if n.linksOnly && access != Symlink {
		return false
	}
	if access == Symlink && n.glob.Passes(s.path) {
		return !n.isLifted(access, s)
	}
	if !s.pairs.Suit(&n.glob) || !n.glob.Covers(s.path) || n.nameOnly && !n.glob.Matches(s.path) {
		return false
	}
	return !n.isLifted(access, s) && covering(n.except, s) == nil
}

func (n *protection) isLifted(access Access, s subject) bool {
	return covering(n.liftedBy, s) != nil || access == Folder && !n.nameOnly && leading(n.liftedBy, s.path) != nil
}

// Protect returns the policy with further protected names, unless it has none at all. files are absolute paths,
// and scriptsOf returns more of them for each subfolder that has a tool's settings of its own.
func (p *Policy) Protect(files []string, scriptsOf func(folder string) []string) (*Policy, error) {
	if !p.Protects() {
		return p, nil
	}
	return p.changed(func(next *Policy) error {
		for _, one := range next.perRoot() {
			var scripts []string
			for _, folder := range one.configured {
				scripts = append(scripts, scriptsOf(filepath.Join(one.dir, folder))...)
			}
			if err := errors.Join(one.protectFiles(files, false), one.protectFiles(scripts, true)); err != nil {
				return err
			}
		}
		return nil
	})
}

// protectRoots guards the built-in names in roots, which are new, and in every root what those names lead to or run.
func (p *Policy) protectRoots(roots ...*Policy) error {
	var files []string
	if p.file != "" {
		files = append(files, p.file)
	}
	for _, root := range roots {
		found, err := root.protectNames()
		if err != nil {
			return err
		}
		files = append(files, found...)
		if root == p {
			continue
		}
		if found, err = p.protectFromAbove(root); err != nil {
			return err
		}
		files = append(files, found...)
	}
	startup := sync.OnceValue(func() []string { return startupFiles(p.home) })
	p.reached = slices.Concat(p.reached, files, config.UserFiles())
	for _, root := range p.perRoot() {
		var err error
		switch {
		case slices.Contains(roots, root):
			err = p.protectNew(root, startup)
		case root != p: // What is protected in Dir does not depend on whether the home folder is guarded.
			err = root.protectFiles(files, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) protectNew(root *Policy, startup func() []string) error {
	if err := root.protectFiles(p.reached, false); err != nil {
		return err
	}
	// Whoever guards a repository of dotfiles means to have them edited.
	if root != p || paths.Within(p.home, p.dir) {
		if err := root.protectPaths(startup(), false); err != nil {
			return err
		}
	}
	return root.protectNested()
}

// protectNames guards the built-in names at the top of the root and of its submodules. It returns the files
// that they lead to or run: where one of them is a symbolic link, what runs is its target.
func (p *Policy) protectNames() (files []string, err error) {
	for _, root := range repositoryRoots(p.dir, ".") {
		folder := filepath.Join(p.dir, root)
		names := []protectedName{{pattern: config.FileName}, {pattern: dotGit, nameOnly: true}}
		names = append(names, protectedInGit(folder)...)
		for _, pattern := range toolSettings {
			names = append(names, protectedName{pattern: pattern})
		}
		if err := p.protectAll(glob.Escape(root), names); err != nil {
			return nil, err
		}
		for _, name := range names {
			if !name.nameOnly {
				files = append(files, linkTargets(folder, name.pattern)...)
			}
		}
		if r, found := git.Find(folder); found {
			files = append(files, r.IncludesAndHooks()...)
		}
	}
	return files, nil
}

// protectNested guards the built-in names below the top of the root.
func (p *Policy) protectNested() error {
	if r, found := git.Find(p.dir); found {
		p.common = r.CommonDir
	}
	s := p.surveyed()
	p.configured = s.configured
	p.nested = p.newNested(s)
	return p.protectFiles(p.reachedFromBelow(s), true)
}

// reachedFromBelow returns what the protected names below the root lead to or run.
func (p *Policy) reachedFromBelow(s *survey) (files []string) {
	for _, rel := range s.configured {
		folder := filepath.Join(p.dir, rel)
		for _, name := range toolSettings {
			files = append(files, linkTargets(folder, name)...)
		}
	}
	for _, rel := range s.bare {
		for _, setting := range gitSettings {
			files = append(files, filepath.Join(p.dir, rel, setting))
		}
	}
	for _, rel := range s.repositories {
		r, found := git.FromWorktree(filepath.Join(p.dir, rel))
		if !found {
			continue
		}
		files = append(files, r.IncludesAndHooks()...)
		for _, setting := range gitSettings {
			name := filepath.Join(r.CommonDir, setting)
			files = append(files, linkTargets(r.CommonDir, setting)...)
			if filepath.Base(r.CommonDir) != dotGit {
				files = append(files, name)
			}
		}
	}
	return files
}

// protectFiles takes absolute paths, and protects where they lead too.
func (p *Policy) protectFiles(files []string, ofNested bool) error {
	var names []string
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		for _, name := range append(linkTargets("/", file), file) {
			if rel, inside := relativeTo(p.dir, name); inside {
				names = append(names, filepath.Join(p.dir, rel))
			}
		}
	}
	return p.protectPaths(names, ofNested)
}

// protectPaths takes absolute paths as the guard will see them, and leaves out those that are not in the root.
func (p *Policy) protectPaths(names []string, ofNested bool) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if rel, inside := paths.Relative(name, p.dir); inside && rel != "." {
			if err := p.protect(".", protectedName{pattern: glob.Escape(rel), ofNested: ofNested}); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkTargets returns where name in the resolved folder leads, and the links directly in it, if elsewhere.
func linkTargets(folder, name string) (targets []string) {
	spellings := follow(folder, name)
	end := spellings[len(spellings)-1]
	entries, _ := os.ReadDir(end) // Most are no folders.
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			targets = append(targets, follow(end, entry.Name())[1:]...)
		}
	}
	targets = append(targets, spellings...)
	return slices.DeleteFunc(targets, func(target string) bool { return target == filepath.Join(folder, name) })
}

func (p *Policy) protectAll(root string, names []protectedName) error {
	for _, name := range names {
		if err := p.protect(root, name); err != nil {
			return err
		}
	}
	return nil
}

func (p *Policy) protect(root string, name protectedName) error {
	text := path.Join(root, name.pattern)
	rooted, err := glob.Compile(text)
	if err != nil {
		return fmt.Errorf("cannot protect %s: %w", text, err)
	}
	rule := Rule{Kind: Protected, Pattern: text, Origin: builtIn}
	n := protection{
		matcher:  matcher{Rule: rule, glob: rooted},
		nameOnly: name.nameOnly, linksOnly: name.linksOnly, ofNested: name.ofNested, ofModules: name.ofModules,
	}
	// This is no longer than the pattern above, and made of the same parts.
	bare, _ := glob.Compile(path.Clean(name.pattern))
	for _, text := range name.except {
		except, err := glob.Compile(path.Join(root, text))
		if err != nil {
			return fmt.Errorf("cannot protect %s: %w", text, err)
		}
		n.except = append(n.except, matcher{glob: except})
	}
	n.liftedBy = p.spelling(bare)
	p.protected = append(p.protected, n)
	return nil
}

// spelling returns the allow rules that spell name out.
func (p *Policy) spelling(name glob.Pattern) []matcher {
	return slices.DeleteFunc(slices.Clone(p.allow.rules), func(allow matcher) bool { return !allow.glob.Spells(name) })
}

// repositoryRoots returns root and its submodules, at any depth, but for those that are not checked out.
func repositoryRoots(dir, root string) []string {
	roots := []string{root}
	folder := filepath.Join(dir, root)
	if resolved, err := filepath.EvalSymlinks(folder); err != nil || resolved != folder {
		return roots
	}
	for _, sub := range git.ConfigValues(filepath.Join(folder, ".gitmodules"), "path") {
		sub = path.Clean(sub)
		if filepath.IsLocal(sub) && sub != "." && !isEmptyFolder(filepath.Join(folder, sub)) {
			roots = append(roots, repositoryRoots(dir, path.Join(root, sub))...)
		}
	}
	return roots
}
