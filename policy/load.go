package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Options are the rules given on the command line. They add to the rules file.
type Options struct {
	Allow, Deny, DenyRead, Presets []string
	// AllowRead lifts the hiding of credentials.
	AllowRead []string
	// Roots are further folders to guard, besides those that the rules ask for.
	Roots []Root
	// Defaults reads the user's own config.toml too, as the commands do.
	Defaults bool
	// Home is what "~" stands for. The default is $HOME.
	Home string
	// File is read instead of roguard.toml in the guarded folder.
	File string
	// Observe records what would be refused and refuses nothing.
	Observe bool
	// NoProtect drops the protected names.
	NoProtect bool
	Goal      Goal
}

// A Goal says when an unattended run is done.
type Goal = config.Goal

// DefaultMaxTurns is the default for Goal.MaxTurns.
const DefaultMaxTurns = config.DefaultMaxTurns

// Load returns the policy for dir. Each error is one line that names the cause
// and the fix.
func Load(dir string, options Options) (*Policy, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return nil, err
	}
	given, err := config.Read(dir, options.File, config.Flags{
		Allow: options.Allow, Deny: options.Deny, DenyRead: options.DenyRead, Presets: options.Presets,
		Goal: options.Goal, Defaults: options.Defaults,
	})
	if err != nil {
		return nil, err
	}
	p := newPolicy(Root{Path: dir, Scanned: true}, options.Observe)
	wait := p.readAhead(given.Presets)
	defer wait() // Git's scratch folder must not outlive an error.
	p.worktrees = findWorktrees(dir)
	p.goal = given.Goal
	p.file = given.File
	p.home = findHome(options.Home)
	p.warnings = given.Warnings
	for _, root := range options.Roots {
		if err := p.addRoot(root); err != nil {
			return nil, err
		}
	}
	rules, err := p.addRootsFor(given)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if err := p.place(rule.Rule, rule.MayGrantOutside); err != nil {
			return nil, err
		}
	}
	if !options.NoProtect {
		if err := p.protectRoots(p.perRoot()...); err != nil {
			return nil, err
		}
	}
	if err := p.useLifts(given, options.AllowRead); err != nil {
		return nil, err
	}
	p.usePresets(given.Presets)
	p.useAllowOutside(given.AllowOutside)
	p.lint(rules)
	for _, one := range p.perRoot() {
		if casefold.At(one.dir) {
			one.folded = one.foldedCopy()
		}
		one.warnOfTracked(DenyRead)
	}
	return p, nil
}

func resolveDir(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%q does not exist; name the folder to guard", dir)
	case errors.Is(err, syscall.ENOTCONN):
		return "", fmt.Errorf("%q is a mount whose server has died; run `roguard unmount` on it first", dir)
	case err != nil:
		return "", fmt.Errorf("cannot use %q: %w; name a folder that you can read", dir, errors.Unwrap(err))
	case !info.IsDir():
		return "", fmt.Errorf("%q is a file; name the folder that holds it, and --allow the file", dir)
	}
	return paths.Resolve(dir)
}
