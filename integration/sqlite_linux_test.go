package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sqliteWriter commits as many rows as it is told to, and tries again only if the database is locked.
// Each row holds the number of rows that its transaction saw, and is large enough to make the file grow.
const sqliteWriter = `
import sqlite3, sys, time
mode, who, rows, per_connection = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
print("ready", flush=True)
sys.stdin.readline()
db, done = None, 0
while done < rows:
    try:
        if not db:
            db = sqlite3.connect("app.db", isolation_level=None, timeout=0)
            db.execute("pragma synchronous = off")
            assert db.execute("pragma journal_mode = " + mode).fetchone() == (mode,)
        db.execute("begin immediate")
        db.execute("insert into t select ?, count(*), randomblob(1500) from t", (who,))
        db.execute("commit")
        done += 1
        keeps = done % per_connection
    except sqlite3.OperationalError as error:
        assert str(error) == "database is locked", error
        keeps = False
    if not keeps:
        db.close()
        db = None
    time.sleep(0.001 if keeps else 0.004)
`

func newDatabaseWorld(t *testing.T, a account, journalMode string) *world {
	t.Helper()
	w := newWorld(t, a)
	w.ok("sqlite3", "app.db", "pragma journal_mode = "+journalMode+"; create table t (who, seen, filler)")
	return w
}

func (s *session) say(line string) {
	s.tb.Helper()
	_, err := fmt.Fprintln(s.stdin, line)
	require.NoError(s.tb, err)
}

func TestSQLiteLosesNoCommitWithWritersOnBothSides(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for _, a := range []account{root, ordinary} {
		for _, mode := range []string{"delete", "truncate", "wal"} {
			t.Run(a.name+"/"+mode, func(t *testing.T) {
				w := newDatabaseWorld(t, a, mode)
				w.write("../writer.py", sqliteWriter)
				writer := "python3 ../writer.py " + mode
				writers := []*session{
					w.sessionOf("sh", "-c", writer+" outside 150 25"),
					w.sessionOf("roguard", guarded("--allow .", "bash", "-ec",
						"echo ready; read; "+writer+" inside 75 25 </dev/null & "+writer+" inside 75 7 </dev/null; wait $!")...),
				}
				for _, s := range writers {
					s.stdout.await(t, "ready")
				}
				for _, s := range writers {
					s.say("go")
				}
				for _, s := range writers {
					r := s.end()
					assert.Zero(t, r.status, r.stderr)
				}
				const check = `pragma integrity_check; select who, count(*) from t group by who;
					select count(*) from t where seen != rowid - 1`
				assert.Equal(t, "ok\ninside|150\noutside|150\n0\n", w.ok("sqlite3", "app.db", check))
			})
		}
	}
}

// sqliteShell keeps one connection open. ask returns its errors too.
type sqliteShell struct{ *session }

func (s sqliteShell) ask(statements string) string {
	s.tb.Helper()
	const end = "<end>\n"
	from := s.stdout.awaited
	s.say(statements + "\n.print <end>")
	s.stdout.await(s.tb, end)
	return s.stdout.String()[from : s.stdout.awaited-len(end)]
}

const startSQLite = "exec sqlite3 app.db 2>&1"

func TestReaderInsideLeavesALiveWALAlone(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for _, a := range []account{root, ordinary} {
		t.Run(a.name, func(t *testing.T) {
			w := newDatabaseWorld(t, a, "wal")
			app := sqliteShell{w.sessionOf("sh", "-c", startSQLite)}
			const insert = "insert into t (who) values ('app');"
			require.Empty(t, app.ask(insert))
			require.Equal(t, "1\n", w.ok("sqlite3", "app.db", "select 1 from t"), "it can be read unguarded")

			for _, rules := range []string{"--allow .", "--allow src"} {
				assert.Contains(t, w.guard(rules, "sqlite3 app.db 'select 1 from t'").stderr, "database is locked", rules)
			}
			require.Empty(t, app.ask(strings.Repeat(insert, 10)))
			require.NoError(t, app.Process.Kill())
			app.wait()
			assert.Equal(t, "11\n", w.guard("--allow .", "sqlite3 app.db 'select count(*) from t'").stdout)
			assert.Equal(t, "11\n", w.ok("sqlite3", "app.db", "select count(*) from t"))
		})
	}
}

func TestDatabaseThatIsOpenOutsideCannotBeRemoved(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newDatabaseWorld(t, ordinary, "wal")
	app := sqliteShell{w.sessionOf("sh", "-c", startSQLite)}
	const insert = "insert into t (who) values ('app');"
	require.Empty(t, app.ask(insert))
	for _, script := range []string{"rm app.db", "rm app.db-wal", "rm app.db-shm", "touch new; mv new app.db"} {
		run := w.guard("--allow .", script)
		assert.NotZero(t, run.status, script)
		assert.Contains(t, run.stderr, "close that program first", script)
	}
	require.Empty(t, app.ask(insert))
	require.NoError(t, app.Process.Kill())
	app.wait()
	const countAndRemove = "sqlite3 app.db 'select count(*) from t' '.shell rm app.db app.db-wal app.db-shm'"
	assert.Equal(t, "2\n", w.guard("--allow .", countAndRemove).stdout)
	assert.NoFileExists(t, w.dir+"/app.db", "a connection inside is no obstacle")
}

func TestWALDatabaseThatIsInUseInsideIsLockedOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newDatabaseWorld(t, ordinary, "delete")
	const count = "select count(*) from t;"
	inside := sqliteShell{w.sessionOf("roguard", guarded("--allow .", "sh", "-c", startSQLite)...)}
	require.Equal(t, "wal\n", inside.ask("pragma journal_mode = wal; insert into t (who) values ('inside');"))
	assert.Contains(t, w.run("sqlite3", "app.db", count).stderr, "database is locked")
	assert.Equal(t, "1\n", inside.ask(".shell sqlite3 app.db '"+count+"'"), "those inside share it")

	require.Equal(t, "delete\n", inside.ask("pragma journal_mode = delete;"))
	w.ok("sqlite3", "app.db", "insert into t (who) values ('outside')")
	assert.Equal(t, "2\n", inside.ask(count))
	inside.end()
}

func TestJournalOfAWriterThatDiedOutsideIsRolledBackInside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for _, mode := range []string{"delete", "truncate"} {
		w := newDatabaseWorld(t, ordinary, mode)
		const count = "select count(*) from t where who = 'kept';"
		setMode := "pragma journal_mode = " + mode + ";"
		w.ok("sqlite3", "app.db", setMode+"insert into t select 'kept', 0, randomblob(3000) from generate_series(1, 99)")
		inside := sqliteShell{w.sessionOf("roguard", guarded("--allow .", "sh", "-c", startSQLite)...)}
		require.Equal(t, "99\n", inside.ask(count))

		// The small cache makes it write to the database before it commits.
		app := sqliteShell{w.sessionOf("sh", "-c", startSQLite)}
		app.ask(setMode + "pragma cache_size = 1; begin; update t set who = 'lost';")
		require.Contains(t, w.read("app.db"), "lost")
		require.NoError(t, app.Process.Kill())
		app.wait()
		assert.Equal(t, "99\n", inside.ask(count), mode)
		assert.NotContains(t, w.read("app.db"), "lost", mode)
		inside.end()
	}
}
