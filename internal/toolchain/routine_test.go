package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestIs(t *testing.T) {
	for _, c := range []struct {
		command  string
		op       audit.Op
		path, to string
		want     bool
	}{
		{"git -c a=b status", audit.OpCreate, ".git/index.lock", "", true},
		{"git status", audit.OpRename, ".git/index.lock", ".git/index", true},
		{"git status", audit.OpRename, ".git/index.lock", "main.go", false},
		{"git status", audit.OpRead, ".env", "", true},
		{"git commit -m x", audit.OpRead, ".env", "", true},
		{"git add .env", audit.OpRead, ".env", "", false},
		{"git diff --no-index .env x", audit.OpRead, ".env", "", false},
		{"git add status", audit.OpCreate, ".git/index.lock", "", false},
		{"touch status", audit.OpCreate, ".git/index.lock", "", false},
		{"git status", audit.OpCreate, "lib/.git/index.lock", "", true},
		{"git status", audit.OpCreate, ".git/modules/a/b/index.lock", "", true},
		{"git status", audit.OpCreate, ".git/hooks/index", "", false},
		{"git branch -d old", audit.OpRename, ".git/config.lock", ".git/config", false},
		{"git branch -m old new", audit.OpCreate, ".git/config.lock", "", false},
		{"git config -d x", audit.OpCreate, ".git/config.lock", "", false},
		{"python3.11 x", audit.OpMkdir, "src/__pycache__", "", true},
		{"python3 x", audit.OpRename, "__pycache__/a.pyc.1403", "__pycache__/a.pyc", true},
		{"python3 x", audit.OpCreate, "__pycache__/a.py", "", false},
		{"python3 x", audit.OpCreate, ".pytest_cache/v/cache/nodeids", "", true},
		{"python3 x", audit.OpCreate, ".pytest_cache/conftest.py", "", false},
		{"python3 x", audit.OpWrite, "config/prod.yaml", "", false},
	} {
		argv := strings.Fields(c.command)
		e := audit.Event{
			Op: c.op, Path: c.path, To: c.to, Process: &audit.Process{Exe: "/usr/bin/" + argv[0], Argv: argv},
		}
		assert.Equal(t, c.want, IsRoutine(&e), "%+v", c)
	}
}

func TestEveryNameOfAFileMustBeRoutine(t *testing.T) {
	e := audit.Event{
		Op: audit.OpSetattr, Detail: audit.DetailTimes, Path: ".git/objects/7b/d5",
		Aliases: []string{".git/modules/a/objects/7b/d5"},
		Process: &audit.Process{Exe: "/usr/bin/git"},
	}
	assert.True(t, IsRoutine(&e))
	e.Aliases = append(e.Aliases, "main.go")
	assert.False(t, IsRoutine(&e))
}

func TestTheMacDesktopIsRoutine(t *testing.T) {
	const finder = "/System/Library/CoreServices/Finder.app/Contents/MacOS/Finder"
	const spotlight = "/System/Library/Frameworks/CoreServices.framework/Support/mdworker_shared"
	for _, c := range []struct {
		exe  string
		op   audit.Op
		path string
		want bool
	}{
		{finder, audit.OpCreate, "src/.DS_Store", true},
		{finder, audit.OpCreate, "src/._a.go", true}, {spotlight, audit.OpRead, ".env", true},
		{spotlight, audit.OpMkdir, ".Spotlight-V100/Store-V2", true},
		{finder, audit.OpRemove, "src/a.go", false}, {"/tmp/mdworker", audit.OpRead, ".env", false},
		{"/bin/sh", audit.OpCreate, ".DS_Store", false},
	} {
		assert.Equal(t, c.want, IsRoutine(&audit.Event{Op: c.op, Path: c.path, Process: &audit.Process{Exe: c.exe}}),
			"%+v", c)
	}
}

func TestIsUnguarded(t *testing.T) {
	for path, want := range map[string]bool{
		".git/index": true, "lib/.git/index.lock": true, ".git/hooks/index": false,
		".git/config": false, ".git/objects/7b/d5": false,
		"src/__pycache__/a.cpython-311.pyc": true, "src/__pycache__/a.py": false,
		"src/.a.py.swp": true, "src/.#a.py": true, "src/#a.py#": true,
		"src/movie.swf": false, ".a.swp/main.go": false, "src/a.py": false,
	} {
		assert.Equal(t, want, IsRoutineUnguarded(audit.Unguarded{Path: path, Kind: audit.Modified}), path)
	}
	assert.True(t, IsRoutineUnguarded(audit.Unguarded{Path: ".git/objects/7b/d5", Kind: audit.Touched}))
}
