package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scanned is the part of a report that is about completeness.
type scanned struct {
	Verdict   string
	Run       struct{ Scanned bool }
	Unguarded []struct {
		Path, Kind string
		Routine    bool
	}
	Unscanned  []struct{ Path, Why string }
	NotCovered []string `json:"not_covered"`
}

func (w *world) scanned(args ...string) (s scanned) {
	w.tb.Helper()
	text := w.ok("roguard", append([]string{"report", "--format", "json", "--fail-on", "never"}, args...)...)
	require.NoError(w.tb, json.Unmarshal([]byte(text), &s))
	return s
}

// String gives the verdict, and each unguarded path with its kind.
func (s scanned) String() string {
	var text strings.Builder
	text.WriteString(s.Verdict)
	for _, u := range s.Unguarded {
		if text.WriteString(", " + u.Kind + " " + u.Path); u.Routine {
			text.WriteString(" (routine)")
		}
	}
	return text.String()
}

// putBack changes a file's content, but neither its size nor its mtime.
const putBack = `putback() { touch -r "$1" ~/was; printf '#' | dd of="$1" conv=notrunc status=none; touch -r ~/was "$1"; }; `

func TestUnguardedChanges(t *testing.T) {
	t.Parallel()
	const login = "src/auth/login.py"
	for name, c := range map[string]struct{ before, outside, after, want string }{
		"size and mtime put back": {"", "putback " + protected, "", "incomplete, touched " + protected},
		"an allowed path":         {"", "echo x >> " + login, "", "clean, modified " + login},
		"a folder's mode":         {"", "chmod 700 config", "", "incomplete, metadata config"},
		"a folder moved":          {"", "mv config c", "", "incomplete, created c, created c/prod.yaml, deleted config, deleted " + protected},
		"made and removed":        {"", "touch config/x; rm config/x", "", "clean"},
		"routine": {"", "mkdir config/__pycache__; touch config/__pycache__/a.pyc config/.a.swp", "",
			"clean, created config/.a.swp (routine), created config/__pycache__ (routine), created config/__pycache__/a.pyc (routine)"},
		"beside a refusal":       {"echo x > " + protected, "putback " + protected, "chmod 600 " + protected, "incomplete, touched " + protected},
		"beside a failure":       {"", "touch src/auth/x", "rmdir src/auth", "clean, created src/auth/x"},
		"beside an idle open":    {"exec 3>>" + login, "putback " + login, ": >> " + login, "clean, touched " + login},
		"after a gated write":    {"echo x >> " + login, "putback " + login, "", "clean, touched " + login},
		"before a gated write":   {"", "putback " + login, "echo x >> " + login, "clean, touched " + login},
		"before a gated save":    {"", "putback " + login, "sed -i s/4/8/ " + login, "clean, touched " + login},
		"before a gated removal": {"", "putback " + login, "rm " + login, "clean, touched " + login},
		"between two writes":     {"exec 3>>" + login + "; echo x >&3", "putback " + login, "echo y >&3", "clean, touched " + login},
		"in a folder that moves": {"", "putback " + login, "mv src/auth src/b", "clean, touched src/b/login.py"},
		"removed, and made anew": {"", "rm " + login, "echo x > " + login, "clean, deleted " + login},
		"emptied, and removed":   {"", "rm " + login, "rmdir src/auth", "clean, deleted " + login},
		"by a name that then goes": {"ln " + login + " src/b", "putback src/b", "rm src/b",
			"clean, touched " + login + ", touched src/b"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ordinary)
			s := w.session("--allow src", "")
			s.ask(c.before)
			w.sh(putBack + c.outside)
			s.ask(c.after)
			stderr := s.end().stderr
			assert.Equal(t, c.want, w.scanned().String())
			assert.Equal(t, strings.HasPrefix(c.want, "incomplete"), strings.Contains(stderr, "INCOMPLETE: "), stderr)
		})
	}
}

// The first scan of so many names finishes beside the command. The account is the same whether or not it has got there.
func TestUnguardedChangeInALargeTree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	w.write("src/many/first", "old")
	for i := range 4100 {
		require.NoError(t, os.Link(w.dir+"/"+protected, fmt.Sprint(w.dir, "/src/many/", i)))
	}
	w.write("src/many/deep/mine", "old")
	s := w.session("--allow src", "")
	require.Equal(t, "started\n", s.ask("echo started"))
	w.sh("echo x >> src/many/deep/mine")
	require.Empty(t, s.ask("echo new > src/many/first; mkdir src/many/deep/new"))
	s.end()
	assert.Equal(t, "clean, modified src/many/deep/mine", w.scanned().String())
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "old", w.read("src/many/first"))
	assert.NoDirExists(t, w.dir+"/src/many/deep/new")
}

func TestMountFindsWhatAProcessInsideChanged(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		_, release := w.occupy("echo x >> " + protected)
		server := w.mountInForeground("--allow", "src", "--run-dir", w.base+"/run")
		w.sh("echo x > src/new")
		require.Zero(t, release().status)
		live := w.scanned()
		assert.False(t, live.Run.Scanned)
		assert.Contains(t, strings.Join(live.NotCovered, "\n"), "not scanned until the run ends")

		assert.Equal(t, 3, w.unmount().status)
		assert.Contains(t, server.wait().stderr, "INCOMPLETE: 1 protected path changed without passing the guard: "+protected)
		w.sh("cp -r ../run ../copy; rm -r ../run config")
		assert.Equal(t, "incomplete, modified "+protected, w.scanned("../copy").String())
		assert.Equal(t, 3, w.run("roguard", "report", "../copy").status)
		w.ok("roguard", "verify", "../copy")
	})
}

func TestOwnOutputInTheFolderIsDeclared(t *testing.T) {
	t.Parallel()
	for _, script := range []string{
		"roguard run -- echo hello > out.log",
		"roguard run -- echo hello 2>> out.log",
		"roguard run -- sh -c 'echo hello >&0' <> out.log",
		`d=$PWD; cd ..; roguard mount --daemon "$d" 2> "$d/out.log"; roguard unmount "$d"`,
	} {
		w := newWorld(t, ordinary)
		w.sh(script)
		require.NotEmpty(t, w.read("out.log"))
		report := w.scanned()
		assert.Equal(t, "clean", report.String(), script)
		assert.Equal(t, 1, strings.Count(strings.Join(report.NotCovered, "\n"), "/out.log is "), script)
	}
}

func TestUsersOwnGitStatusIsRoutine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("git init -q; git add .; touch -d yesterday " + protected)
	s := w.session("", "")
	s.ask("true")
	w.sh("git status")
	s.end()
	assert.Equal(t, "clean, modified .git/index (routine)", w.scanned().String())
}

func TestWhatCannotBeScannedIsSaid(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir shut src/shuts other; touch shut/a src/shuts/a; chmod 0 shut")
	defer w.sh("chmod 755 src/shuts")
	w.ok("unshare", "-Urm", "sh", "-ec", `mount -t tmpfs other other; roguard run --run-dir ../run --allow other -- touch other/a`)
	elsewhere := w.scanned("../run")
	assert.Equal(t, "clean [{other another filesystem is mounted there}]", fmt.Sprint(elsewhere, elsewhere.Unscanned))

	s := w.session("--allow src", "")
	s.ask("exec 3>>src/auth/login.py; chmod 0 src/auth; echo x >&3; chmod 755 src/auth; echo y >> src/auth/login.py; chmod 400 src/shuts")
	w.sh("chmod 755 shut")
	s.end()
	report := w.scanned()
	assert.Equal(t, "incomplete, metadata shut [{shut permission denied} {src/shuts permission denied}]", fmt.Sprint(report, report.Unscanned))
	assert.Contains(t, strings.Join(report.NotCovered, "\n"), "shut (permission denied) and 1 more could not be scanned")
}

// Each A and B stands for a random path. Many of the commands fail, or are refused.
var randomWork = []string{
	"echo $RANDOM > A", "echo $RANDOM > A", "echo more >> A", ": >> A", ": > A", "cat A", "mkdir -p A", "rm A", "rm -r A", "rmdir A",
	"mv -T A B", "mv -T A B", "probe exchange A B", "ln -f A B", "ln -f A B", "ln -sfn gone A", "cp -a A B", "mkfifo A.pipe",
	"chmod u+x A", "chmod g+ws A", "chgrp $(id -g) A", "touch A", "touch -d yesterday A", "truncate -s 9 A", "fallocate -l 99 A",
	"probe xattr A", "probe mmap A", "sed -i s/1/2/ A", "sed -i.bak s/1/2/ A", "cp A A.tmp && mv A.tmp A", "mv A A~ && cp A~ A",
	"exec 3>>A", "echo held >&3", "echo held >&3", "(umask 0; echo x > A)", "echo 1 >> A & echo 2 >> A & chmod u+w A & wait",
	"d=$(mktemp -dp .) && mkdir $d/d && echo x > $d/d/f && mv -T $d A",
}

func randomPath(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	return pick("src/a", "src/b", "src/a/a", "src/a/b", "src/b/a", "src/auth", "src/auth/login.py", "src/f", "src/g", "notes", "new", protected)
}

func randomScript(r *rand.Rand, commands int) string {
	var script strings.Builder
	for range commands {
		names := strings.NewReplacer("RANDOM", "RANDOM", "A", randomPath(r), "B", randomPath(r))
		script.WriteString(names.Replace(randomWork[r.IntN(len(randomWork))]) + "\n")
	}
	return script.String()
}

func TestRacingWorkIsExplained(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inBothTiers(t, func(t *testing.T, w *world) {
		w.sh("echo 1 | tee notes src/f; ln src/f src/g")
		var script strings.Builder
		for seed := range uint64(4) {
			script.WriteString("{\n" + randomScript(rand.New(rand.NewPCG(seed, 1)), 200) + "} &\n")
		}
		w.ok("roguard", guarded("--allow src --allow notes --allow new", "bash", "-c", script.String()+"wait")...)
		require.Greater(t, len(w.log("--changes")), 50)
		assert.Empty(t, w.scanned().Unguarded)
	})
}

// namesOf returns each file's names, which are several for hard links.
func namesOf(t *testing.T, dir string) (files [][]string) {
	at := map[uint64]int{}
	require.NoError(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			inode := info.Sys().(*syscall.Stat_t).Ino
			if _, known := at[inode]; !known {
				at[inode], files = len(files), append(files, nil)
			}
			files[at[inode]] = append(files[at[inode]], path[len(dir)+1:])
		}
		return err
	}))
	return files
}

func TestRandomWorkIsExplainedAndOneOutsideChangeIsNot(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, r := newWorld(t, []account{root, ordinary}[seed%2]), rand.New(rand.NewPCG(seed, 0))
			w.sh("echo 1 | tee notes src/f; ln src/f src/g")
			work := func() *session {
				s := w.session("--allow src --allow notes --allow new", "")
				s.ask(randomScript(r, 150))
				return s
			}
			work().end()
			require.Greater(t, len(w.log("--changes")), 20)
			report := w.scanned()
			require.True(t, report.Run.Scanned)
			assert.Empty(t, report.Unguarded)
			assert.Empty(t, report.Unscanned)

			s := work()
			files := namesOf(t, w.dir)
			want := files[r.IntN(len(files))]
			edit := []string{"putback", "chmod o+w,o+t", "truncate -s +1", "touch -d 2001-01-01"}[r.IntN(4)]
			w.sh(putBack + edit + " " + want[0])
			s.end()
			var got []string
			for _, u := range w.scanned().Unguarded {
				got = append(got, u.Path)
			}
			assert.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)), edit)
		})
	}
}
