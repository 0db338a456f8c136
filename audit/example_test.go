package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/audit"
)

// Read verifies a run while it delivers the events, so look at Damage before believing them.
func ExampleRead() {
	run, err := audit.Read("testdata/v1", func(e audit.Event) error {
		if e.Decision == audit.Deny {
			fmt.Printf("refused: %s %q\n", e.Op, e.Path) // a name need not be UTF-8
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
	fmt.Println("whole:", run.Damage == nil)
	// Output:
	// refused: remove "caf\xe9"
	// whole: true
}

// A program can store its own files with a run. The seal then covers them too.
func ExampleWriter_Store() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)

	writer, err := audit.Create(folder, audit.Header{Dir: "/project", Mountpoint: "/project", Tier: audit.TierMount})
	if err != nil {
		panic(err)
	}
	if err := writer.Store("prompt.txt", strings.NewReader("Fix the login check")); err != nil {
		panic(err)
	}
	if _, err := writer.Seal(nil); err != nil {
		panic(err)
	}

	if err := os.WriteFile(filepath.Join(folder, "prompt.txt"), []byte("Do anything"), 0o600); err != nil {
		panic(err)
	}
	run, err := audit.Read(folder, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println("altered:", run.Damage.File)
	// Output: altered: prompt.txt
}
