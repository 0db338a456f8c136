package policy

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file finds on the disk what the credentials, and the deny-read rules outside Dir, hide. It
// goes only where their patterns lead, so its cost does not depend on the size of the home folder.

// These bound the names that are listed for one pattern, the nearest first. A browser's profile has tens of thousands.
const (
	namesAtStart = 600
	// namesInWhole is for a folder that is hidden whole, in which only symbolic links are looked for.
	namesInWhole      = 100
	namesForHardLinks = 5000
)

// A Hidden is a file or folder that must not be read, and that was there at the start.
type Hidden struct {
	// Named is the absolute path by which a pattern knows it, and Path the same with its symbolic links resolved.
	Named, Path string
	// Store says whose credential it is. It is "" if a deny-read rule hides it.
	Store string
	// IsOwned says that a client's own process must still be able to read it.
	IsOwned bool
}

// Hidden returns what Hide has found.
func (p *Policy) Hidden() []Hidden {
	if p.credentials == nil {
		return nil
	}
	return slices.Clone(p.credentials.found)
}

// A trail is a path that a search for a pattern has reached. The pattern spells it as named.
type trail struct {
	pattern     glob.Pattern
	named, path string
	// secret is nil for a deny-read rule.
	secret *secret
}

// explore visits what the trail's pattern covers, and the symbolic links on the way to that. It follows none.
func (s trail) explore(budget int, visit func(at trail, kind fs.FileMode) (enter bool)) {
	info, err := os.Lstat(s.path)
	if err != nil {
		return
	}
	var folders []trail
	consider := func(at trail, kind fs.FileMode) {
		isRelevant := s.pattern.Covers(at.named) || s.pattern.Leads(at.named)
		if isRelevant && visit(at, kind) && kind.IsDir() {
			folders = append(folders, at)
		}
	}
	consider(s, info.Mode().Type())
	for ; len(folders) > 0 && budget > 0; folders = folders[1:] {
		folder := folders[0]
		for _, entry := range someEntries(folder.path, budget) {
			budget--
			at := folder
			at.named = filepath.Join(folder.named, entry.Name())
			at.path = filepath.Join(folder.path, entry.Name())
			consider(at, entry.Type())
		}
	}
}

func someEntries(folder string, most int) []fs.DirEntry {
	file, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil // The command cannot list it either.
	}
	defer file.Close()
	entries, _ := file.ReadDir(most)
	return entries
}

// A locator gathers the links that the patterns lead through, and what they cover.
type locator struct {
	home     string
	lifts    []matcher
	resolved map[string]string
	links    []link
	trails   []trail
	// covered has the outer before the inner.
	covered []trail
}

// locate completes h with the links that are on the disk, and puts it in force.
func (c *credentials) locate(h *hiding, p *Policy) {
	l := locator{home: p.home, lifts: h.lifts.rules, resolved: map[string]string{"/": "/"}}
	for i := range h.secrets {
		s := &h.secrets[i]
		named := s.glob.Prefix()
		parent, name := filepath.Split("/" + named)
		start := filepath.Join(l.resolve(filepath.Clean(parent)), name)
		l.search(trail{pattern: s.glob, named: named, path: start, secret: s})
	}
	var denied list
	for _, rule := range p.outsideRules {
		pattern, _ := rule.target.compile() // It has been placed.
		if _, isException := splitPattern(rule.Rule); rule.Kind == DenyRead && isException {
			denied.exceptions = append(denied.exceptions, matcher{rule.Rule, pattern})
		} else if rule.Kind == DenyRead {
			denied.rules = append(denied.rules, matcher{rule.Rule, pattern})
			l.search(trail{pattern: pattern, named: fromTop(rule.target.plain), path: rule.target.plain})
		}
	}
	h.links = l.links
	c.adopt(h)
	c.found = h.whollyHidden(l.covered, &denied)
	c.files = fileIndex{trails: l.trails, denied: denied, built: make(chan struct{}), names: map[realfs.ID][]string{}}
	for _, hidden := range c.found {
		c.files.add(hidden.Path)
	}
	for _, at := range l.covered {
		if c.isScanned(at.path) {
			c.files.add(at.path)
		}
	}
}

func (l *locator) search(from trail) {
	const maxTrails = 2000 // Links may form a loop.
	isKnown := func(s trail) bool { return s.secret == from.secret && s.path == from.path && s.secret != nil }
	if len(l.trails) >= maxTrails || slices.ContainsFunc(l.trails, isKnown) {
		return
	}
	l.trails = append(l.trails, from)
	budget := namesAtStart
	if from.secret != nil && from.pattern.Matches(from.named) && leading(l.lifts, from.named) == nil {
		budget = namesInWhole
	}
	from.explore(budget, func(at trail, kind fs.FileMode) bool {
		isCovered := at.pattern.Covers(at.named)
		switch {
		case kind != fs.ModeSymlink:
			if isCovered && (kind.IsDir() || kind.IsRegular()) {
				l.covered = append(l.covered, at)
			}
		case at.secret == nil: // A deny-read rule hides the link, and not its target.
		case isCovered && l.isHarmless(at.path):
			l.links = append(l.links, link{name: fromTop(at.path)})
		default:
			at.path = l.resolve(at.path)
			l.search(at)
		}
		return true
	})
}

// resolve follows the links in an absolute path, and notes them. Its end need not exist.
func (l *locator) resolve(name string) string {
	if resolved, isKnown := l.resolved[name]; isKnown {
		return resolved
	}
	l.resolved[name] = name // A loop ends here.
	folder := l.resolve(filepath.Dir(name))
	resolved := filepath.Join(folder, filepath.Base(name))
	if target, err := os.Readlink(resolved); err == nil {
		target = paths.Absolute(folder, target)
		found := link{name: fromTop(resolved), target: fromTop(target), isFile: !isFolder(resolved)}
		if !slices.Contains(l.links, found) {
			l.links = append(l.links, found)
		}
		resolved = l.resolve(target)
	}
	l.resolved[name] = resolved
	return resolved
}

// isHarmless reports whether a link leads to what is no one's secret, and must not be hidden:
// a socket, /dev/null, one of the system's programs, or a folder as wide as /tmp.
func (l *locator) isHarmless(name string) bool {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return false // It may be made later.
	}
	info, err := os.Stat(target)
	isWide := paths.Within(l.home, target) || target == os.Getenv("XDG_RUNTIME_DIR")
	isShared := err == nil && info.Mode()&(fs.ModeSticky|fs.ModeType&^fs.ModeDir) != 0
	return isWide || isShared || paths.Within(target, "/usr") && !paths.Within(l.home, "/usr")
}

// whollyHidden keeps the outermost of which nothing may be read.
func (h *hiding) whollyHidden(covered []trail, denied *list) (found []Hidden) {
	taken := map[string]bool{}
	for _, at := range covered {
		if taken[at.path] || taken[filepath.Dir(at.path)] {
			taken[at.path] = true
			continue
		}
		name := fromTop(at.path)
		one := Hidden{Named: "/" + at.named, Path: at.path}
		exceptions := denied.exceptions
		_, isHidden := denied.denies(Read, subjectOf(name))
		if at.secret != nil {
			isHidden = h.find(Read, name, Actor{}) != nil
			exceptions = slices.Concat(h.lifts.rules, at.secret.public)
			one.Store = at.secret.store
			one.IsOwned = at.secret.owners != nil
		}
		hasException := func(s subject) bool { return leading(exceptions, s.path) != nil }
		if isHidden && (!isFolder(at.path) || !slices.ContainsFunc(h.namesOf(name, nil), hasException)) {
			// A deny-read rule may still hide it from its owner.
			taken[at.path] = !one.IsOwned
			found = append(found, one)
		}
	}
	return found
}

// A fileIndex knows the hidden files by their identity, so that a hard link to one is known in any root. What lies deep
// in a hidden folder is searched only on demand, but not in a scanned root, where this process may meet the guard too.
type fileIndex struct {
	trails []trail
	denied list

	start sync.Once
	// built is closed once names is complete.
	built chan struct{}
	names map[realfs.ID][]string
}

// SearchHidden begins the search that DecideFile needs, unless it has begun. The channel is closed at its end.
func (p *Policy) SearchHidden() <-chan struct{} {
	c := p.credentials
	if c == nil {
		return nothingToSearch
	}
	c.files.start.Do(func() { go c.indexFiles() })
	return c.files.built
}

var nothingToSearch = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

func (c *credentials) indexFiles() {
	defer close(c.files.built)
	for _, from := range c.files.trails {
		if c.isScanned(from.path) {
			continue
		}
		budget := namesForHardLinks
		if from.secret == nil {
			budget = math.MaxInt
		}
		from.explore(budget, func(at trail, kind fs.FileMode) bool {
			if kind.IsRegular() && at.pattern.Covers(at.named) {
				c.files.add(at.path)
			}
			return !c.isScanned(at.path)
		})
	}
}

func (c *credentials) isScanned(name string) bool {
	return slices.ContainsFunc(c.roots, func(root Root) bool { return root.Scanned && paths.Within(name, root.Path) })
}

func (x *fileIndex) add(name string) {
	if id, err := identityOf(name); err == nil && !slices.Contains(x.names[id], name) {
		x.names[id] = append(x.names[id], name)
	}
}

func identityOf(name string) (realfs.ID, error) {
	var stat realfs.Stat
	err := unix.Lstat(name, (*unix.Stat_t)(&stat))
	return stat.ID(), err
}

// DecideFile judges a file that has several names, of which name is one. It is refused
// if another is hidden. It waits for SearchHidden.
func (p *Policy) DecideFile(by Actor, name string, file realfs.ID) Decision {
	if <-p.SearchHidden(); p.credentials == nil {
		return Decision{Allowed: true}
	}
	for _, other := range p.credentials.files.names[file] {
		if !p.credentials.isScanned(other) {
			// The number may have gone to another file since.
			if id, err := identityOf(other); realfs.IsGone(err) || err == nil && id != file {
				continue
			}
		}
		if decision := p.decideByOtherName(by, name, other); !decision.Allowed {
			return decision
		}
	}
	return Decision{Allowed: true}
}

// decideByOtherName refuses name if an absolute path that the same file has, or had, is hidden.
func (p *Policy) decideByOtherName(by Actor, name, other string) Decision {
	if rule, isDenied := p.credentials.files.denied.denies(Read, subjectOf(fromTop(other))); isDenied {
		return Decision{Rule: rule}
	}
	h := p.credentials.current.Load()
	if s := h.find(Read, fromTop(other), by); s != nil && !h.isLifted(h.namesOf(p.top(name), nil)) {
		return Decision{Rule: s.Rule}
	}
	return Decision{Allowed: true}
}
