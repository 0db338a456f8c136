package undo

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
)

// A SQLite database is corrupt beside a write-ahead log or a journal from another time.
// Its -shm file holds no data, and the first connection makes that anew.

func filesOf(database string) []string {
	return []string{database, database + "-wal", database + "-journal", database + "-shm"}
}

// databases returns the names that the steps' files would have as SQLite databases.
func (p *Plan) databases() (names []string) {
	for _, s := range p.Steps {
		if s.Repository != nil || s.Before.Type != audit.Regular && s.After.Type != audit.Regular {
			continue
		}
		name, isSideFile := paths.SQLiteDatabase(s.Path)
		if !isSideFile {
			name = s.Path
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// includeDatabases chooses all of a database's files if one was.
func (p *Plan) includeDatabases() {
	for _, database := range p.databases() {
		for _, name := range filesOf(database) {
			if e := p.run.At(name); e != nil && p.byPath[name] == nil && p.isDatabase(database) {
				p.include(e)
			}
		}
	}
}

func (p *Plan) planDatabases() {
	hasWork := func(name string) bool { return p.byPath[name] != nil && p.byPath[name].Action != done }
	exists := func(name string) bool {
		return p.run.At(name) != nil || changes.Look(p.tree, name).Type == audit.Regular
	}
	for _, database := range p.databases() {
		files := filesOf(database)
		if slices.ContainsFunc(files, hasWork) && slices.ContainsFunc(files[1:], exists) && p.isDatabase(database) {
			p.planDatabase(database)
		}
	}
}

// magics are the first bytes of a database, of a write-ahead log in either byte order, and of a journal.
var magics = []string{"SQLite format 3\x00", "\x37\x7f\x06\x82", "\x37\x7f\x06\x83", "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"}

// isDatabase also goes by the side files, whose first bytes are the same for an encrypted database.
func (p *Plan) isDatabase(database string) bool {
	hasMagic := func(content io.ReadCloser, err error) bool {
		if err != nil {
			return false
		}
		defer content.Close() //nolint:errcheck // It was only read.
		start, _ := io.ReadAll(io.LimitReader(content, int64(len(magics[0]))))
		return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(string(start), magic) })
	}
	return slices.ContainsFunc(filesOf(database), func(name string) bool {
		e := p.run.At(name)
		hasCopy := e != nil && changes.HasCopy(e.Before)
		return hasMagic(changes.OpenAt(p.tree, name)) || hasCopy && hasMagic(p.run.OpenStored(e.Before))
	})
}

func (p *Plan) planDatabase(database string) {
	var group []*Step
	for _, name := range filesOf(database) {
		s := p.byPath[name]
		if s == nil {
			s = p.addUntouched(name)
		}
		isSideFile := name != database
		holdsNoData := strings.HasSuffix(name, "-shm") || s.now.Size == 0 && s.After.Size == 0
		switch {
		case isSideFile && holdsNoData:
			s.override()
		case s.Action == done && p.isWrittenSince(s):
			p.planLaterWrite(s, isSideFile)
		}
		group = append(group, s)
	}
	// A connection in WAL mode holds a lock as long as it is open, and any other during a transaction.
	if changes.LockOn(p.tree, database).Type != unix.F_UNLCK {
		group[0].refuse("a program has the database open; close that, and run undo again")
	}
	p.addGroup(group)
}

// addUntouched gives a step to a path that the run did not change.
func (p *Plan) addUntouched(name string) *Step {
	now := changes.Look(p.tree, name)
	s := &Step{Entry: &changes.Entry{Path: name}, now: now}
	if now.Modified < p.run.Started.UnixNano() {
		s.Before, s.After = now, now
		s.After.Old = true
	}
	p.add(s)
	return s
}

// isWrittenSince is for a step that has nothing to do, because the run did not change the content.
func (p *Plan) isWrittenSince(s *Step) bool {
	return !s.Changed() && !changes.LooksSame(s.After, s.now) && !changes.LooksSame(s.Before, s.now)
}

// planLaterWrite is for a file that only others have written. Without a copy, a side file can still be taken away.
func (p *Plan) planLaterWrite(s *Step, isSideFile bool) {
	switch {
	case changes.HasCopy(s.Before):
		s.Action = Restore
	case isSideFile && s.Before.Type == audit.Absent:
		s.Action = Remove
	default:
		s.refuse(changedSince + ", which did not overwrite it and so made no copy")
		return
	}
	if !p.force {
		s.refuseUnlessForced(changedSince)
	}
}
