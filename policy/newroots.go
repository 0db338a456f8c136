package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file says which further roots the rules ask for.

// A site knows where a root may be. Its paths have their symbolic links resolved.
type site struct {
	dir, home string
	// store is where runs are kept, or "".
	store string
	// runs returns the folders of the runs that are kept elsewhere too. It walks the store.
	runs func() []string
	// temporary are the folders that every command may write in.
	temporary []string
	// cache is the user's, which is writable too.
	cache string
}

func (p *Policy) site() site {
	s := site{dir: p.dir, home: p.home, store: findStore(), runs: sync.OnceValue(audit.Folders)}
	for _, name := range paths.Temporary() {
		if folder, err := paths.Resolve(name); err == nil && name != "" {
			s.temporary = append(s.temporary, folder)
		}
	}
	if cache, err := os.UserCacheDir(); err == nil {
		s.cache = absolute{plain: cache}.resolved().plain
	}
	return s
}

func findStore() string {
	store, err := audit.Store()
	if err != nil {
		return ""
	}
	return absolute{plain: store}.resolved().plain
}

var (
	// kernelFolders hold no ordinary files.
	kernelFolders = []string{"/proc", "/sys", "/dev"}
	// systemFolders hold what every program needs, or sockets, which cannot be reached through the gate.
	systemFolders = []string{"/", "/etc", "/run", "/usr", "/var", "/private", "/private/etc", "/private/var"}
)

// rootFor returns the root that rule needs, whose Path is "" if it needs none. target is its resolved pattern.
func (s site) rootFor(rule Rule, target absolute) (Root, error) {
	if paths.Within(target.plain, s.dir) {
		return Root{}, nil
	}
	if isAllow(rule) {
		return s.rootToWrite(target.plain)
	}
	folder := nearestFolder(target.plain)
	isWholeFolder := folder == target.plain && target.rest == "."
	switch {
	case strings.HasPrefix(rule.Pattern, "!"):
		// An exception matters only where its list does.
	case s.isInHome(target.plain):
		return Root{Path: s.home}, nil
	case rule.Kind == Deny:
		// Outside the roots little is writable, and the sandbox takes Unwritable from that.
	case s.check(folder) == nil && (isWholeFolder || !s.isWritable(folder)):
		// In a writable folder, a root around the denied names would make their neighbours read-only.
		return Root{Path: folder}, nil
	}
	return Root{}, nil
}

// rootToWrite returns the root through which name can be written.
func (s site) rootToWrite(name string) (Root, error) {
	folder := nearestFolder(name)
	if s.store != "" && paths.Within(name, s.store) || paths.WithinAny(name, s.runs()) {
		return Root{}, errors.New("runs are kept there, which the command may never change; name another path")
	}
	// A scanned root is guarded whole, so it cannot hold another root, nor what has to be reached past the gate.
	others := append([]string{s.dir, s.home, s.store, s.cache}, s.temporary...)
	isHeld := func(other string) bool { return paths.Within(other, folder) }
	isScanned := folder == name && !slices.ContainsFunc(others, isHeld)
	if !isScanned && s.isInHome(name) {
		return Root{Path: s.home}, nil
	}
	return Root{Path: folder, Scanned: isScanned}, s.check(folder)
}

func (s site) isInHome(name string) bool { return s.home != "" && paths.Within(name, s.home) }

func (s site) isWritable(name string) bool {
	return paths.WithinAny(name, s.temporary) || s.cache != "" && paths.Within(name, s.cache)
}

// check says why folder cannot be a root.
func (s site) check(folder string) error {
	switch {
	case slices.Contains(s.temporary, folder) || folder == s.cache:
		return fmt.Errorf("%s is writable anyway, and is not watched; leave the rule out, "+
			"or make a folder in it and name that", folder)
	case slices.Contains(systemFolders, folder) || folder == os.Getenv("XDG_RUNTIME_DIR") ||
		paths.WithinAny(folder, kernelFolders) && !paths.WithinAny(folder, s.temporary):
		return fmt.Errorf("that would put the guard on %s, which the system needs as it is; "+
			"name a folder that exists, or use --allow-outside, which is not watched", folder)
	}
	opened, err := os.Open(folder)
	if errors.Is(err, syscall.ENOTCONN) {
		return fmt.Errorf("%s is a mount whose server has died; run `roguard unmount` on it first", folder)
	}
	if err != nil {
		return fmt.Errorf("cannot guard %s: %w; name a folder that you can read", folder, errors.Unwrap(err))
	}
	return opened.Close()
}

func nearestFolder(name string) string {
	for !isFolder(name) && name != "/" {
		name = filepath.Dir(name)
	}
	return name
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// addRootsFor makes the further roots that are asked for. It returns the rules without
// the user's defaults that cannot apply here, since those must not stop every run.
func (p *Policy) addRootsFor(given *config.Config) (rules []config.Rule, err error) {
	var wanted []Root
	site := p.site()
	for _, rule := range given.Rules {
		inside, named, err := p.locate(rule.Rule)
		if err != nil {
			return nil, ruleError(rule.Rule, err)
		}
		_, grants := splitPattern(rule.Rule)
		isRefused := inside == "" && grants && !rule.MayGrantOutside
		if inside != "" || isRefused && !rule.IsDefault {
			rules = append(rules, rule) // It needs no root, or place will refuse it.
			continue
		}
		target := named.resolved()
		root, err := site.rootFor(rule.Rule, target)
		switch {
		case rule.IsDefault && (isRefused || isAllow(rule.Rule) && site.lacks(target.plain)):
		case rule.IsDefault && err != nil:
			p.warnf("%s (%s) is left out: %v", rule.Rule, rule.Origin, err)
		case err != nil:
			return nil, ruleError(rule.Rule, err)
		default:
			rules = append(rules, rule)
			wanted = append(wanted, root)
		}
	}
	p.addWanted(wanted)
	p.addRepository(given.Presets)
	return rules, nil
}

// lacks reports whether name is missing, unless it could be a new file in the home folder, which needs no new root.
func (s site) lacks(name string) bool {
	return !exists(name) && (!s.isInHome(name) || !exists(filepath.Dir(name)))
}

// addWanted adds those of the roots that no other stands in for.
func (p *Policy) addWanted(wanted []Root) {
	wanted = lists.Without(wanted, func(root Root) bool { return root.Path == "" })
	all := append(p.Roots(), wanted...)
	for _, root := range wanted {
		isCovered := slices.ContainsFunc(all, func(other Root) bool {
			if other.Path == root.Path {
				return other.Scanned && !root.Scanned
			}
			return paths.Within(root.Path, other.Path) && (other.Scanned || !root.Scanned && root.Path != p.home)
		})
		if !isCovered && !p.isRoot(root.Path) {
			p.attach(root)
		}
	}
}
