package undo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestLockedDatabaseIsRefusedEvenWithForce(t *testing.T) {
	run := writtenDatabase(t, sqlite)
	file, err := os.Open(filepath.Join(run.Dir, "db"))
	require.NoError(t, err)
	defer file.Close()
	// A process does not see its own ordinary record locks, but does see those of an open file description.
	require.NoError(t, unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}))
	assert.Equal(t, []string{
		"refuse db: a program has the database open; close that, and run undo again",
		"refuse db-wal: it goes together with db",
	}, lines(plan(t, run.Root, forced)))
}
