package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected files in the scripts")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"roguard": main}) }

// The scripts cover the commands that need no mount. Each starts with copies of stored runs:
// "run" in format version 1, and "v1" and "v2", which have most of their version's kinds of record and file.
// "links" has version 1 of links.json.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return errors.Join(
				os.CopyFS(filepath.Join(env.WorkDir, "run"), os.DirFS("testdata/run-v1")),
				os.CopyFS(filepath.Join(env.WorkDir, "v1"), os.DirFS("testdata/run-v1-full")),
				os.CopyFS(filepath.Join(env.WorkDir, "v2"), os.DirFS("testdata/run-v2-full")),
				os.CopyFS(filepath.Join(env.WorkDir, "links"), os.DirFS("testdata/run-v2-links")),
				os.CopyFS(filepath.Join(env.WorkDir, "roots"), os.DirFS("testdata/run-v2-roots")),
			)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits STATUS COMMAND... runs a command that must fail with that very status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], exit)
	}
}
