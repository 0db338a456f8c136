package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sqlite runs statements on app.db. Unless it closes the database, it leaves what a killed program does.
func sqlite(statements string, closes bool) string {
	end := "os._exit(0)"
	if closes {
		end = "db.close()"
	}
	return `python3 -c 'import os, sqlite3; db = sqlite3.connect("app.db", isolation_level=None); db.executescript("""` + statements + `"""); ` + end + `'; `
}

const (
	newDatabase = "pragma journal_mode=wal; create table t(x); insert into t values (1);"
	growTable   = "insert into t select randomblob(3000) from t, (values (1), (2), (3)); create table if not exists u(y);"
	// countRows looks at a copy, because opening a database changes its files.
	countRows = `rm -rf ../look; mkdir ../look; cp app.db* ../look; cd ../look
		python3 -c 'import sqlite3; db = sqlite3.connect("app.db"); print(*db.execute("pragma integrity_check").fetchone(), *db.execute("select count(*) from t").fetchone())'`
)

func TestDatabaseIsUndoneWithItsSideFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ closedBefore, closedDuring bool }{
		"closed": {true, true}, "with a log before": {false, true}, "with a log after": {true, false}, "with a log throughout": {false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary)
			w.sh(sqlite(newDatabase, c.closedBefore))
			w.guardOK("--allow .", sqlite(growTable, c.closedDuring))
			require.Equal(t, "ok 4\n", w.sh(countRows))
			w.ok("roguard", "undo", "--yes", "app.db")
			assert.Equal(t, "ok 1\n", w.sh(countRows))
		})
	}
}

func TestDatabaseWithLaterCommitsIsRefusedAsAWhole(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ closedDuring, closedSince, forcible bool }{
		"in a new log": {true, false, true}, "in the run's log": {false, false, true}, "in the database": {true, true, true},
		"moved from the run's log to the database": {false, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w.sh(sqlite(newDatabase, true))
				w.guardOK("--allow .", sqlite(growTable, c.closedDuring))
				w.sh(sqlite("insert into t values (2);", c.closedSince))
				r := w.run("roguard", "undo", "--yes")
				assert.Equal(t, "ok 5\n", w.sh(countRows))
				if !c.forcible {
					return
				}
				assert.Equal(t, 1, r.status)
				assert.Contains(t, r.stdout, "it has changed since the run")
				assert.NotRegexp(t, "(?m)^(restore|remove) .*app.db(-wal)?$", r.stdout)
				w.ok("roguard", "undo", "--yes", "--force")
				assert.Equal(t, "ok 1\n", w.sh(countRows))
			})
		})
	}
}

func TestOpenDatabaseIsNotUndone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(sqlite(newDatabase, true))
	w.guardOK("--allow .", sqlite(growTable, true))
	cmd := w.command("python3", "-uc", `import sqlite3; db = sqlite3.connect("app.db"); print(db.execute("select 1 from t").fetchall(), "open"); input()`)
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	app := w.start(cmd)
	app.stdout.await(t, "open")
	r := w.run("roguard", "undo", "--yes", "--force")
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stdout, "refuse  app.db: a program has the database open")
	require.NoError(t, input.Close())
	app.wait()
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "ok 1\n", w.sh(countRows))
}
