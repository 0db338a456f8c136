package changes

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

var errDatabaseInUse = errors.New("a program outside the run has the database open, and would lose its later commits")

// isOfLiveDatabase reports whether a file is part of a SQLite database that a program outside has open in WAL mode.
// That program would go on committing to the removed file without an error. In the other modes SQLite notices.
func (j *Journal) isOfLiveDatabase(name string) bool {
	database, isSideFile := paths.SQLiteDatabase(name)
	if !isSideFile {
		database = name
	}
	if strings.HasSuffix(name, "-journal") || Look(j.tree, database+"-wal").Type != audit.Regular {
		return false
	}
	// Each connection holds a read lock.
	lock := LockOn(j.tree, database)
	return lock.Type == unix.F_RDLCK && lock.Pid != ofdHolder
}

// LockOn returns a record lock that someone holds on a file, or else one of type F_UNLCK.
func LockOn(tree *realfs.Tree, name string) unix.Flock_t {
	none := unix.Flock_t{Type: unix.F_UNLCK}
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if Look(tree, name).Type != audit.Regular {
		return none
	}
	file, err := tree.OpenToRead(name)
	if err != nil {
		return none
	}
	defer file.Close()
	if unix.FcntlFlock(uintptr(file), unix.F_GETLK, &lock) != nil {
		return none
	}
	return lock
}

// ofdHolder is the pid that Linux gives for a lock such as the server's, which belongs to an open file.
const ofdHolder = -1
