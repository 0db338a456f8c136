package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/agnivade/levenshtein"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Options are the rules given on the command line. They add to the rules file.
type Options struct {
	Allow, Deny, DenyRead, Presets []string
	// Roots are further folders to guard. A pattern names a path in one of them by its absolute name, or
	// from the first with "..". A rules file may restrict there, but not grant.
	Roots []Root
	// File is read instead of roguard.toml in the guarded folder.
	File string
	// Observe records what would be refused and refuses nothing.
	Observe bool
	// NoProtect drops the protected names.
	NoProtect bool
	// Protect lists further files, by absolute path, to treat as protected names.
	Protect []string
	// ScriptsOf, if not nil, returns further such files for a subfolder that has a tool's settings of its own.
	ScriptsOf func(folder string) []string
	Goal      Goal
}

const commandLine = "command line"

// Load returns the policy for dir. Each error is one line that names the cause
// and the fix.
func Load(dir string, options Options) (*Policy, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return nil, err
	}
	p := &Policy{dir: dir, scanned: true, observe: options.Observe, folders: map[string]bool{}}
	given, err := readFile(dir, options.File)
	if err != nil {
		return nil, err
	}
	fromFile := len(given.rules)
	given.addOptions(options)
	p.goal = given.goal
	if err := p.goal.addOptions(options.Goal); err != nil {
		return nil, err
	}
	for _, root := range options.Roots {
		if err := p.addRoot(root); err != nil {
			return nil, err
		}
	}
	for i, rule := range given.rules {
		if err := p.place(rule, i >= fromFile); err != nil {
			return nil, err
		}
	}
	for _, one := range p.perRoot() {
		if !options.NoProtect {
			if err := one.protectAll(slices.Concat(given.files, options.Protect), options.ScriptsOf); err != nil {
				return nil, err
			}
		}
	}
	if err := p.usePresets(given.presets); err != nil {
		return nil, err
	}
	for _, one := range p.perRoot() {
		if casefold.At(one.dir) {
			one.folded = one.foldedCopy()
		}
		one.lint()
		one.warnOfTracked()
	}
	return p, nil
}

// sources is what the file and the flags say, before any of it is compiled.
type sources struct {
	rules   []Rule
	presets []presetUse
	files   []string
	goal    Goal
}

func (s *sources) addOptions(options Options) {
	for _, flag := range []struct {
		kind     Kind
		patterns []string
	}{{Allow, options.Allow}, {Deny, options.Deny}, {DenyRead, options.DenyRead}} {
		for _, pattern := range flag.patterns {
			s.rules = append(s.rules, Rule{Kind: flag.kind, Pattern: pattern, Origin: commandLine})
		}
	}
	for _, name := range options.Presets {
		s.presets = append(s.presets, presetUse{name, commandLine})
	}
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

// unknown builds the error for a misspelt word.
func unknown(what, word string, known []string) error {
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(word), to) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %q; did you mean %q? (known: %s)", what, word, nearest, strings.Join(known, ", "))
}
