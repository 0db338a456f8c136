package fuse

import "github.com/roguard/roguard/internal/lib/paths"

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
	if l.mode != readLocked {
		return false
	}
	switch l.byteRange {
	case sqliteIndexInUse:
		return l.via.isSQLiteSidecar
	case sqliteShared:
		const magic, readVersionOffset, walVersion = "SQLite format 3\x00", 19, 2
		var header [readVersionOffset + 1]byte
		_, err := l.via.file.ReadAt(header[:], 0)
		return err == nil && string(header[:len(magic)]) == magic && header[readVersionOffset] == walVersion
	}
	return false
}

// isSQLiteSidecar is true of the names that the kernel must ask about each time. SQLite looks at them as
// soon as it has a lock, and one that it took for missing or empty would cost it a rollback, or commits.
func isSQLiteSidecar(name string) bool {
	_, is := paths.SQLiteDatabase(name)
	return is
}
