package evidence

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/weakening"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
)

const (
	weakeningFile    = "checks.json"
	weakeningVersion = 1
)

type storedWeakening struct {
	versioned
	Tests  []storedFinding `json:"tests,omitempty"`
	Checks []storedFinding `json:"checks,omitempty"`
	Edited []storedEdit    `json:"edited,omitempty"`
}

type storedFinding struct {
	Path  escape.String `json:"path"`
	Text  escape.String `json:"text"`
	Tests int           `json:"tests,omitempty"`
}

type storedEdit struct {
	Path   escape.String `json:"path"`
	HasNew bool          `json:"has_new,omitempty"`
}

// testCommands are the command lines of the tasks and scripts that ran tests, such as "make unit-test".
type testCommands struct {
	lines map[string]bool
	// seen saves looking again when processes take turns. It is emptied whenever it is full.
	seen map[*audit.Process]bool
}

func newTestCommands() testCommands {
	return testCommands{map[string]bool{}, map[*audit.Process]bool{}}
}

const (
	maxTestCommands  = 100
	maxSeenProcesses = 1000
)

func (t testCommands) add(p *audit.Process) {
	if len(t.seen) > maxSeenProcesses {
		clear(t.seen)
	}
	for ; p != nil && !t.seen[p] && len(t.lines) < maxTestCommands; p = p.Parent {
		t.seen[p] = true
		if toolchain.RunsTests(p.Argv) {
			words := make([]string, len(p.Argv))
			for i, arg := range p.Argv {
				words[i] = shell.Quote(arg)
			}
			t.lines[strings.Join(words, " ")] = true
		}
	}
}

// storeWeakening keeps the outcome of the comparison, so that no later report needs the files.
func storeWeakening(log *audit.Writer, summary *summary, originals func() (changes.Roots, error)) error {
	mayMatter := func(name string) bool { return !weakening.IsLeftOut(summary.run.InProject(name)) }
	if !slices.ContainsFunc(slices.Collect(maps.Keys(summary.changed)), mayMatter) {
		return nil
	}
	roots, err := originals()
	if err != nil {
		return err
	}
	stored := compareFiles(roots, slices.Sorted(maps.Keys(summary.testCommands.lines)))
	if len(stored.Tests)+len(stored.Checks)+len(stored.Edited) == 0 {
		return nil
	}
	return storeDocument(log, weakeningFile, stored)
}

// WeakeningSoFar compares the files of a run that is still going. Its folders must not be mounted over for the caller.
func WeakeningSoFar(folder string) (crosscheck.Weakening, error) {
	roots, err := changes.Load(folder)
	if err != nil {
		return crosscheck.Weakening{}, err
	}
	defer roots.Close()
	return compareFiles(roots, nil).loaded(), nil
}

func compareFiles(roots changes.Roots, ran []string) storedWeakening {
	stored := storedWeakening{versioned: versioned{weakeningVersion}}
	all := changesIn(roots)
	for _, top := range append([]string{""}, roots[0].Worktrees...) {
		files := inWorktree(all, &roots[0].Header, top)
		tests, edits := files.Tests()
		stored.Tests = append(stored.Tests, storedFindings(top, tests)...)
		stored.Checks = append(stored.Checks, storedFindings(top, files.Checks(roots[0].Requirements, ran))...)
		for _, edit := range edits {
			stored.Edited = append(stored.Edited, storedEdit{escape.String(path.Join(top, edit.Path)), edit.HasNew})
		}
	}
	return stored
}

// inWorktree returns the changes in one worktree as a project of their own, or if top is "" those in none.
func inWorktree(all weakening.Changes, run *audit.Header, top string) weakening.Changes {
	own := weakening.Changes{Dir: paths.Absolute(all.Dir, top)}
	for _, name := range all.Names {
		if around, inner := run.InWorktree(name); around == top {
			own.Names = append(own.Names, inner)
		}
	}
	own.Before = func(name string) (string, error) { return all.Before(paths.Absolute(top, name)) }
	own.After = func(name string) (string, error) { return all.After(paths.Absolute(top, name)) }
	own.IsNewFolder = func(name string) bool { return all.IsNewFolder(paths.Absolute(top, name)) }
	return own
}

func storedFindings(top string, found []weakening.Finding) (stored []storedFinding) {
	for _, f := range found {
		name := paths.Absolute(top, f.Path)
		stored = append(stored, storedFinding{escape.String(name), escape.String(f.Text), f.Tests})
	}
	return stored
}

// changesIn joins the roots, since a test may move from one to another. Its names are the log's.
func changesIn(roots changes.Roots) weakening.Changes {
	type reader = func(string) ([]byte, error)
	before, after, byDir := map[string]reader{}, map[string]reader{}, map[string]*changes.Run{}
	var files weakening.Changes
	for _, root := range roots {
		byDir[root.Dir] = root
		before[root.Dir], after[root.Dir] = root.Versions(weakening.MaxFile)
		for _, e := range root.AsEdits(root.Select(nil)) {
			// Programs keep what they fetch in the hidden folders of home.
			top, _ := root.InWorktree(root.Name(e.Path))
			isAside := root.Root.Git || !root.Root.Scanned && e.Path[0] == '.' && top == ""
			if !isAside && !e.SameContent() && (changes.HasContent(e.Before) || changes.HasContent(e.After)) {
				files.Names = append(files.Names, root.Name(e.Path))
			}
		}
	}
	version := func(readers map[string]reader) weakening.Version {
		return func(name string) (string, error) {
			dir, relative := roots[0].Locate(name)
			if readers[dir] == nil {
				return "", fs.ErrNotExist
			}
			content, err := readers[dir](relative)
			return string(content), err
		}
	}
	files.Before, files.After = version(before), version(after)
	files.IsNewFolder = func(name string) bool {
		dir, relative := roots[0].Locate(name)
		return byDir[dir] != nil && byDir[dir].HadNothingIn(relative)
	}
	files.Dir = roots[0].Dir
	return files
}

// loadWeakening does nothing unless the log vouches for the file.
func loadWeakening(checker *crosscheck.Checker, run audit.Run) error {
	stored, err := loadDocument[storedWeakening](run, weakeningFile, weakeningVersion)
	if stored != nil {
		checker.AddWeakening(stored.loaded())
	}
	return err
}

func (s storedWeakening) loaded() (w crosscheck.Weakening) {
	findings := func(stored []storedFinding) (found []weakening.Finding) {
		for _, f := range stored {
			found = append(found, weakening.Finding{Path: string(f.Path), Text: string(f.Text), Tests: f.Tests})
		}
		return found
	}
	w.Tests, w.Checks = findings(s.Tests), findings(s.Checks)
	for _, edit := range s.Edited {
		w.Edited = append(w.Edited, weakening.Edit{Path: string(edit.Path), HasNew: edit.HasNew})
	}
	return w
}
