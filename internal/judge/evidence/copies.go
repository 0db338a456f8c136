package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// A storedCopies says which hidden files the run could have read from one repository's objects.
type storedCopies struct {
	// Repository is the git folder, relative to the guarded one if it is in that.
	Repository escape.String `json:"repository"`
	// Paths has them all. Denied has those that the guard's own rules cover.
	Paths  []escape.String `json:"paths,omitempty"`
	Denied []escape.String `json:"denied,omitempty"`
	// Unknown says why there may be more.
	Unknown escape.String `json:"unknown,omitempty"`
}

func (c storedCopies) warning() string {
	if len(c.Paths) == 0 {
		return fmt.Sprintf("cannot tell whether git's objects in %s held a file that a rule keeps from being read: %s",
			c.Repository, c.Unknown)
	}
	which := lists.Abbreviate(c.Paths, 1)
	return fmt.Sprintf("git could have shown %s from %s, in spite of the rule against reading it; "+
		"change any secret that it held, or take it out of the history", which, c.Repository)
}

// objectUse is what a log shows of the object stores in the folder.
type objectUse struct {
	// stores is by git folder.
	stores map[string]*storeUse
	// written holds the files of objects that the run made.
	written map[string]bool
}

// A storeUse tells the objects that were there at the start from the run's own.
type storeUse struct{ read, readOld, removedOld bool }

func (u *objectUse) add(e *audit.Event) {
	if e.Decision == audit.Deny || e.Error != "" || path.IsAbs(e.Path) {
		return
	}
	if _, isObject := git.DirOfObject(e.To); isObject {
		u.written[e.To] = true
	}
	folder, isObject := git.DirOfObject(e.Path)
	if !isObject {
		return
	}
	use := cmp.Or(u.stores[folder], &storeUse{})
	u.stores[folder] = use
	isOld := !u.written[e.Path]
	switch e.Op {
	case audit.OpCreate:
		u.written[e.Path] = true
	case audit.OpRemove:
		use.removedOld = use.removedOld || isOld
	case audit.OpSetattr:
	default:
		// A file that is linked, moved or opened to write can be read too.
		use.read = true
		use.readOld = use.readOld || isOld
	}
}

// hiddenFiles returns a test for the files that the guard or a client keeps from being read, or nil if there are none.
func (s *Start) hiddenFiles(rules *policy.Policy, found []*candidate) func(name string) bool {
	var controls []client.Control
	for c, snapshots := range s.snapshots {
		if slices.ContainsFunc(found, func(one *candidate) bool { return one.client == c }) {
			for _, snapshot := range snapshots {
				controls = append(controls, c.Setup(snapshot.Files).Controls...)
			}
		}
	}
	controls = slices.DeleteFunc(controls, func(c client.Control) bool { return c.Reads == nil })
	if len(controls) == 0 && !rules.DeniesReads() {
		return nil
	}
	return func(name string) bool {
		covers := func(c client.Control) bool { return c.Reads.Covers(path.Join(s.run.Mountpoint, name)) }
		return !rules.Decide(policy.Read, name).Allowed || slices.ContainsFunc(controls, covers)
	}
}

// maxCopies bounds the paths that are stored for one repository.
const maxCopies = 1000

// findCopies searches the stores that the run read, and its own outside the folder, whose reads a log may not show.
func (s *Start) findCopies(rules *policy.Policy, used *objectUse, hides func(name string) bool) (all []storedCopies) {
	if hides == nil {
		return nil
	}
	dir := rules.Dir()
	repositories := s.history.Outside()
	for _, folder := range slices.Sorted(maps.Keys(used.stores)) {
		use := used.stores[folder]
		_, err := os.Stat(filepath.Join(dir, folder, "objects"))
		if use.read && use.removedOld || use.readOld && err != nil {
			all = append(all, storedCopies{Repository: escape.String(folder), Unknown: "the run removed some of them"})
		}
		if use.read && err == nil {
			repositories = append(repositories, repositoryOf(dir, folder))
		}
	}
	if len(repositories) == 0 {
		return all
	}
	search := s.history.NewSearch(hides)
	for _, r := range repositories {
		names, err := search.In(r)
		rel, _ := paths.Relative(r.CommonDir, dir)
		copies := storedCopies{Repository: escape.String(cmp.Or(rel, r.CommonDir))}
		for _, name := range names[:min(len(names), maxCopies)] {
			copies.Paths = append(copies.Paths, escape.String(name))
			if !rules.Decide(policy.Read, name).Allowed {
				copies.Denied = append(copies.Denied, escape.String(name))
			}
		}
		if err != nil {
			copies.Unknown = escape.String(strings.ReplaceAll(err.Error(), "\n", "; "))
		} else if len(names) > maxCopies {
			copies.Unknown = "they hold too many hidden files to list"
		}
		if len(names) > 0 || err != nil {
			all = append(all, copies)
		}
	}
	return all
}

func repositoryOf(dir, folder string) git.Repository {
	folder = filepath.Join(dir, folder)
	if own, found := git.FromWorktree(dir); found && own.CommonDir == folder {
		return own
	}
	return git.FromGitDir(folder)
}
