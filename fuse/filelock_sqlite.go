package fuse

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// The connections to a SQLite database in WAL mode share an index, by mapping its -shm file. The mount's
// pages are not the real file's, so no lock can make that work across the mount: the database must be in
// use on one side at a time. Each connection holds these two read locks for as long as it is open.
var (
	// sqliteShared is in the database. Whoever cannot have it is told "database is locked".
	sqliteShared = byteRange{first: 1<<30 + 2, last: 1<<30 + 511}
	// sqliteIndexInUse is in the -shm file. It also covers a log that the database's header does not tell of.
	sqliteIndexInUse = byteRange{first: 128, last: 128}
)

// sharesWALIndex reports whether l is one of those locks.
func sharesWALIndex(l fileLock) bool {
	if l.mode != readLocked || l.via.sharesIndex {
		return false
	}
	switch l.byteRange {
	case sqliteIndexInUse:
		return l.via.isSQLiteSidecar
	case sqliteShared:
		return paths.IsWALDatabase(l.via.file)
	}
	return false
}

// isSQLiteSidecar is true of the names that the kernel must ask about each time. SQLite looks at them as
// soon as it has a lock, and one that it took for missing or empty would cost it a rollback, or commits.
func isSQLiteSidecar(name string) bool {
	_, is := paths.SQLiteDatabase(name)
	return is
}

// sharesIndex reports whether name is a database whose -shm file is reached past the mount, or the log of one.
// Its connections need not take turns with those outside, so long as the kernel caches nothing of it.
func (fs *filesystem) sharesIndex(name string) bool {
	database := strings.TrimSuffix(name, "-wal")
	return slices.ContainsFunc(fs.log.Header().Outside, func(hole string) bool {
		rest, isIndex := strings.CutSuffix(hole, "-shm")
		return isIndex && strings.HasSuffix(rest, database) && rest == path.Join(fs.rules.Now().Dir(), database)
	})
}
