package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Root is a guarded folder.
type Root = audit.Root

// Roots returns the folders that the rules are about, with Dir first. A run mounts those that its tier can.
func (p *Policy) Roots() (roots []Root) {
	for _, one := range p.perRoot() {
		roots = append(roots, Root{Path: one.dir, Scanned: one.scanned})
	}
	return roots
}

// In returns the policy of the root at that index of Roots, which takes paths relative to that root.
func (p *Policy) In(root int) *Policy { return p.perRoot()[root] }

// perRoot returns the policy of each root. Each takes paths relative to its own folder.
func (p *Policy) perRoot() []*Policy { return append([]*Policy{p}, p.further...) }

// addRoot makes a further root, in which nothing may be written yet.
func (p *Policy) addRoot(root Root) error {
	dir, err := resolveDir(root.Path)
	if err != nil {
		return err
	}
	isKnown := slices.ContainsFunc(p.further, func(other *Policy) bool { return other.dir == dir })
	if isKnown || paths.Within(dir, p.dir) {
		return fmt.Errorf("%s is guarded already; leave it out of the further roots", root.Path)
	}
	p.further = append(p.further, newPolicy(Root{Path: dir, Scanned: root.Scanned}, p.observe && root.Scanned))
	return nil
}

// Home returns the user's home folder, with symbolic links resolved, or "" if there is none.
func (p *Policy) Home() string { return p.home }

func findHome() string {
	home, err := resolveDir(os.Getenv("HOME"))
	if err != nil || home == "/" || !filepath.IsAbs(os.Getenv("HOME")) {
		return ""
	}
	return home
}

// WithHome returns the policy with the home folder as a further root, without a scan, unless that lies in a root.
func (p *Policy) WithHome() (*Policy, error) {
	if p.home == "" || paths.Within(p.home, p.dir) || p.innermost(p.home) != nil {
		return p, nil
	}
	return p.changed(func(next *Policy) error {
		// It is never only observed, or a trial of the project's rules would put the home folder at risk.
		home := newPolicy(Root{Path: p.home}, false)
		next.further = append(next.further, home)
		if !p.Protects() {
			return nil
		}
		return home.protectBuiltIn(p.file)
	})
}

// place gives rule to the root that its pattern names. A bare name that restricts holds in all the scanned ones.
// Unless mayGrantOutside is set, nothing is granted outside the first root.
func (p *Policy) place(rule Rule, mayGrantOutside bool) error {
	text, grants := splitPattern(rule)
	if !grants && glob.IsBare(text) && text != ".." && text != "." {
		for _, one := range p.perRoot() {
			if !one.scanned {
				continue
			}
			if err := one.add(rule, text); err != nil {
				return err
			}
		}
		return nil
	}
	_, isInside := relativeTo(p.dir, path.Clean(text))
	if !isInside && (mayGrantOutside || !grants) {
		absolute := paths.Absolute(p.dir, text)
		if holder := p.innermost(absolute); holder != nil {
			return holder.add(rule, absolute)
		}
	}
	return p.add(rule, text)
}

// splitPattern returns a rule's pattern without its "!", and whether the rule widens what may be done.
func splitPattern(rule Rule) (text string, grants bool) {
	text, isException := strings.CutPrefix(rule.Pattern, "!")
	return text, (rule.Kind == Allow) != isException
}

// innermost returns the further root that holds an absolute path, or nil.
func (p *Policy) innermost(absolute string) (holder *Policy) {
	for _, one := range p.further {
		if _, inside := relativeTo(one.dir, absolute); inside && (holder == nil || len(one.dir) > len(holder.dir)) {
			holder = one
		}
	}
	return holder
}
