package undo

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/record/recordtest"
)

const sqlite = "SQLite format 3\x00"

// writtenDatabase returns a run that has overwritten the file db and its write-ahead log.
func writtenDatabase(t *testing.T, magic string) *recordtest.Run {
	t.Helper()
	run := recordtest.Start(t, recordtest.Tree(t, files{"db": magic + "first", "db-wal": "first log"}))
	run.Write("db", magic+"new")
	run.Write("db-wal", "new log")
	run.Seal()
	return run
}

func TestChoosingOneFileOfADatabaseChoosesAll(t *testing.T) {
	run := writtenDatabase(t, sqlite)
	apply(t, plan(t, run.Root, careful, "db-wal"))
	assert.Equal(t, files{"db": sqlite + "first", "db-wal": "first log"}, recordtest.Read(t, run.Dir))
}

func TestDatabaseIsRefusedAsAWhole(t *testing.T) {
	run := writtenDatabase(t, sqlite)
	recordtest.WriteLater(t, run.Dir, "db-wal", "later log")
	assert.Equal(t, []string{
		"refuse db: it goes together with db-wal (forcible)",
		"refuse db-wal: it has changed since the run (forcible)",
	}, lines(plan(t, run.Root, careful)))
}

func TestFilesThatAreOnlyNamedLikeADatabaseAreNotTied(t *testing.T) {
	run := writtenDatabase(t, "")
	recordtest.WriteLater(t, run.Dir, "db-wal", "later log")
	want := []string{"restore db", "refuse db-wal: it has changed since the run (forcible)"}
	assert.Equal(t, want, lines(plan(t, run.Root, careful)))
}

func TestJournalFromAfterTheRunGoesWithForce(t *testing.T) {
	run := writtenDatabase(t, sqlite)
	recordtest.WriteLater(t, run.Dir, "db-journal", "later journal")
	assert.Contains(t, lines(plan(t, run.Root, careful)), "refuse db: it goes together with db-journal (forcible)")

	kept := apply(t, plan(t, run.Root, forced))
	assert.Equal(t, files{"db": sqlite + "first", "db-wal": "first log"}, recordtest.Read(t, run.Dir))
	assert.Equal(t, "later journal", recordtest.Read(t, kept)["db-journal"])
}

func TestLaterSharedMemoryFileIsNotInTheWay(t *testing.T) {
	run := writtenDatabase(t, sqlite)
	recordtest.WriteLater(t, run.Dir, "db-shm", "an index, which holds no data")
	assert.Equal(t, []string{"restore db", "restore db-wal"}, lines(plan(t, run.Root, careful)))
}
