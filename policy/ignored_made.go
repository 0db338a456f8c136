package policy

import (
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A name that was not there at the start need not be the run's: the user may write a .env while the agent works.
// So a new ignored name may be made, and after that be changed only if it is the run that made it.

// forMaker amends a decision by who made the name.
func (p *Policy) forMaker(decision Decision, a Attempt, name string) Decision {
	switch {
	case p.ignored == nil:
	case decision.isForMaker:
		mayMake := a.Effect == Makes && (a.Access != Write || !p.ignored.joinsOthersDatabase(name))
		if !mayMake && !p.ignored.made.has(name) {
			return Decision{}
		}
	case decision == Decision{} && a.Access == Write && a.Effect != Makes && p.ignored.made.has(name):
		// Setting a folder's mode or times is a write, which a pattern for folders does not seem to cover.
		return p.Decide(Folder, name)
	}
	return decision
}

// joinsOthersDatabase reports whether name would be a side file of a database that the run did not make.
// A new folder is left out, since one that is moved into place brings both at once.
func (ig *ignored) joinsOthersDatabase(name string) bool {
	database, isSidecar := paths.SQLiteDatabase(name)
	folder, _ := paths.Split(name)
	return isSidecar && ig.start.isFolder(folder) && !ig.made.has(database)
}

// noteMaking follows a change that has landed.
func (p *Policy) noteMaking(e *audit.Event) {
	if p.ignored == nil {
		return
	}
	name := e.Path
	switch e.Op {
	case audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod:
	case audit.OpLink:
		name = e.To
	case audit.OpRename:
		name = e.To
		if !e.Exchange {
			p.ignored.made.remove(e.Path)
		}
	case audit.OpRemove:
		p.ignored.made.remove(e.Path)
		return
	default:
		return
	}
	access := Write
	if e.Folder {
		access = Folder
	}
	decision := p.Decide(access, name)
	if decision.isForMaker || e.Folder && toolchain.IsAuto(decision.Rule) {
		p.ignored.made.add(name, e.Folder && e.Op == audit.OpRename)
	}
}

// madeNames are the ignored names that the run has made. They are safe for concurrent use.
type madeNames struct {
	mu   sync.Mutex
	root madeName
}

type madeName struct {
	// isMade is false for a folder on the way. isWhole is for one that was moved here, with all that was in it.
	isMade, isWhole bool
	below           map[string]*madeName
}

func (m *madeNames) add(path string, isWhole bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := &m.root
	for name := range strings.SplitSeq(path, "/") {
		if at.below == nil {
			at.below = map[string]*madeName{}
		}
		if at.below[name] == nil {
			at.below[name] = &madeName{}
		}
		at = at.below[name]
	}
	*at = madeName{isMade: true, isWhole: isWhole}
}

func (m *madeNames) remove(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	folder, name := paths.Split(path)
	if parent, _ := m.findLocked(folder); parent != nil {
		delete(parent.below, name)
	}
}

func (m *madeNames) has(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	at, isInWhole := m.findLocked(path)
	return isInWhole || at != nil && at.isMade
}

func (m *madeNames) findLocked(path string) (at *madeName, isInWhole bool) {
	at = &m.root
	if path == "." {
		return at, false
	}
	for name := range strings.SplitSeq(path, "/") {
		isInWhole = isInWhole || at.isWhole
		if at = at.below[name]; at == nil {
			break
		}
	}
	return at, isInWhole
}
