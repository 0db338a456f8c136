package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// An absolute is a pattern that belongs to no root: a plain path, and the wildcards that follow it.
type absolute struct {
	// plain is absolute and has no escapes. rest is pattern text, or ".".
	plain, rest string
}

// A spread pattern holds in whichever roots it reaches.
type spread struct {
	// glob starts from the top of the filesystem.
	glob glob.Pattern
	put  func(root *Policy, pattern glob.Pattern)
}

// spread calls put for each root that a reaches, with the pattern as that root knows it. That may be
// several times for one root. It does the same for a root that is added later. p is the first root's policy.
//
// put must not append to a slice that an earlier policy shares.
func (p *Policy) spread(a absolute, put func(root *Policy, pattern glob.Pattern)) error {
	pattern, err := a.compile()
	if err != nil {
		return err
	}
	s := spread{pattern, put}
	p.spreads = append(slices.Clip(p.spreads), s)
	for _, root := range p.perRoot() {
		s.reach(root)
	}
	return nil
}

func (s spread) reach(root *Policy) {
	for _, pattern := range s.glob.Covering(fromTop(root.dir)) {
		s.put(root, pattern)
	}
}

// rootedAt returns the policy that a root at folder would start with.
func (p *Policy) rootedAt(folder string) *Policy {
	root := newPolicy(Root{Path: folder}, false)
	root.home = p.home
	for _, s := range p.spreads {
		s.reach(root)
	}
	return root
}

// fromTop returns an absolute path as package glob takes it.
func fromTop(name string) string { return path.Clean("." + name) }

func (a absolute) compile() (glob.Pattern, error) {
	return compile(path.Join(glob.Escape(fromTop(a.plain)), a.rest), false)
}

// unexpanded matches what a shell would have made a folder of. Taken for a name in Dir, it would guard nothing.
var unexpanded = regexp.MustCompile(`^(~[\pL_][\pL\pN_.-]*|\$\{?(HOME|TMPDIR|XDG_\w+)\}?)$`)

// parse takes a pattern that starts from "/", from "~" or from Dir. It follows no link.
func (p *Policy) parse(text string) (absolute, error) {
	if err := checkText(text); err != nil {
		return absolute{}, err
	}
	base := p.dir
	switch first, rest, _ := strings.Cut(text, "/"); {
	case first == "":
		base, text = "/", fromTop(path.Clean(text))
	case first == "~" && p.home == "":
		return absolute{}, errors.New("there is no home folder for ~ to stand for; set HOME, or write the path out")
	case first == "~":
		base, text = p.home, "./"+rest
	case unexpanded.MatchString(first) && !exists(filepath.Join(p.dir, first)):
		return absolute{}, fmt.Errorf("%s is not expanded, only ~/ is; "+
			"write the path out, or ./%[1]s for a name in the guarded folder", first)
	}
	text = path.Clean(text)
	pattern, err := glob.Compile(text)
	if err != nil {
		return absolute{}, err
	}
	plain := pattern.Prefix()
	if plain != "." {
		text = path.Join(strings.Split(text, "/")[strings.Count(plain, "/")+1:]...)
	}
	return absolute{plain: filepath.Join(base, plain), rest: path.Clean(text)}, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// spellings returns a once for each symbolic link in its plain part, with all before that link resolved, and last
// with all resolved. The kernel follows links before the guard sees a path, so the last is what the guard is
// asked about. A restriction needs the others too, or a link could be replaced.
func (a absolute) spellings() (all []absolute) {
	names := follow("/", a.plain)
	last := &names[len(names)-1]
	if onDisk, err := paths.Resolve(*last); err == nil {
		*last = onDisk // The disk may spell it in another case.
	}
	for _, name := range names {
		all = append(all, absolute{name, a.rest})
	}
	return all
}

// follow returns the spellings of the path todo in the resolved folder done. The last one need not exist.
func follow(done, todo string) (names []string) {
	const maxLinks = 40
	if paths.HasNoLink(done + "/" + todo) {
		return []string{filepath.Join(done, todo)}
	}
	for todo != "" && len(names) < maxLinks {
		var name string
		name, todo, _ = strings.Cut(todo, "/")
		next := filepath.Join(done, name)
		target, err := os.Readlink(next)
		if errors.Is(err, syscall.EINVAL) { // It is there, and is no link.
			done = next
			continue
		}
		names = append(names, filepath.Join(next, todo))
		if err != nil {
			return names
		}
		todo = target + "/" + todo
		if filepath.IsAbs(target) {
			done = "/"
		}
	}
	return append(names, filepath.Join(done, todo))
}

// resolved returns a with the symbolic links in its plain part followed.
func (a absolute) resolved() absolute {
	all := a.spellings()
	return all[len(all)-1]
}
