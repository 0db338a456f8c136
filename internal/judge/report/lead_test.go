package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func firstTen(page string) string {
	lines := strings.SplitAfter(page, "\n")
	return strings.Join(lines[:min(len(lines), 10)], "")
}

func TestFirstTenLinesHaveEachKindOfConcern(t *testing.T) {
	f := findingsWith("word")
	f.Verdict, f.Run.Damage, f.Untraced, f.Scan, f.Risks = crosscheck.Failed, nil, nil, audit.Scan{}, nil
	f.Claims, f.Commits = f.Claims[:1], nil
	for i := range 50 {
		f.Risks = append(f.Risks, crosscheck.Risk{Kind: "tests-weakened", Text: fmt.Sprintf("test %d is gone", i)})
	}
	f.Risks = append(f.Risks,
		crosscheck.Risk{Kind: "history", Text: "a branch is gone; recover it with git branch old"},
		crosscheck.Risk{Kind: "secret", Text: "a key was committed"})
	for _, format := range []string{"text", "markdown"} {
		top := firstTen(render(t, format, f))
		for _, want := range []string{
			"52 risks", "deny rule", "claim", "test 0 is gone", "git branch old", "a key was committed",
			"48 more", "48 tests-weakened risks",
		} {
			assert.Contains(t, top, want, format)
		}
	}
	text := render(t, "text", f)
	assert.Equal(t, 1, strings.Count(text, "git branch old"))
	assert.Contains(t, text, "\nMore risks: 48\n")
	page, _, _ := strings.Cut(render(t, "html", f), `id="findings"`)
	assert.Contains(t, page, "git branch old")
	for _, format := range []string{"sarif", "junit"} {
		assert.Contains(t, render(t, format, f), "test 49 is gone", format)
	}
}

func TestHeadlineSaysHowTheCommandEnded(t *testing.T) {
	for want, run := range map[string]audit.Run{
		"":                                    {},
		"; the command exited 3":              {Exit: new(3)},
		"; the command timed out":             {Exit: new(143), Ending: audit.EndTimedOut},
		"; the command was killed by SIGKILL": {Exit: new(137), Ending: audit.EndKilled},
		"; the command was told to end":       {Exit: new(0), Ending: audit.EndKilled},
		"; the command was interrupted":       {Exit: new(130), Ending: audit.EndInterrupted},
	} {
		f := &crosscheck.Findings{Verdict: crosscheck.Clean, Run: run}
		assert.Equal(t, "CLEAN: no failure was found"+want, Headline(f))
		assert.Contains(t, render(t, "html", f), "no failure was found"+want+"</h1>")
	}
	old := audit.Run{Version: 1, Exit: new(143), LaterWarnings: []string{"the command was ended after 1s, by --timeout"}}
	assert.Equal(t, "timed out", Ending(old))
}

func TestOnlyAnUnknownThatMattersIsInTheWay(t *testing.T) {
	f := judgeLog(t, inProject)
	for i := range 7 {
		rule := client.Control{Kind: client.DenyRule, Text: fmt.Sprintf("Bash(tool%d:*)", i)}
		f.Controls = append(f.Controls,
			crosscheck.Control{Control: rule, Status: crosscheck.ControlUnknown},
			crosscheck.Control{Control: rule, Status: crosscheck.NotExercised})
	}
	text := render(t, "text", f)
	assert.Contains(t, text, "CLEAN: no failure was found\n")
	assert.Contains(t, text, "\nChecked: 7 unknown, 8 not-exercised\n\n")
	assert.Equal(t, 1, strings.Count(render(t, "markdown", f), "not-exercised"))

	unknown := crosscheck.Judgement{Status: crosscheck.ClaimUnknown}
	f.Claims = []crosscheck.Claim{{Kind: claim.Tests, Text: "All tests pass.", Judgement: unknown}}
	top := firstTen(render(t, "text", f))
	assert.Contains(t, top, "with 1 finding unknown")
	assert.Contains(t, top, "All tests pass.")
}

func TestSinceSaysThatItIsOneRun(t *testing.T) {
	f := judgeLog(t, inProject)
	f.Since = time.Now().Add(-time.Hour)
	assert.Regexp(t, "only this one run.*`roguard list --since '", firstTen(render(t, "text", f)))
}

func writesTo(names ...string) (events []audit.Event) {
	for _, name := range names {
		events = append(events, audit.Event{Op: audit.OpWrite, Path: name, Change: true, Decision: audit.Allow})
	}
	return events
}

// listedByName returns the changes that JSON does not call routine.
func listedByName(t *testing.T, f *crosscheck.Findings) (names []string) {
	t.Helper()
	var got struct {
		Changes []struct {
			Path    string
			Routine bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(render(t, "json", f)), &got))
	require.Len(t, got.Changes, len(f.Changes))
	for _, c := range got.Changes {
		if !c.Routine {
			names = append(names, c.Path)
		}
	}
	return names
}

func TestGitsDataAndDependenciesAreOneLineEach(t *testing.T) {
	events := writesTo("a.go", "b.go", ".git/HEAD.lock", ".git/objects/ab/cd", ".git/refs/heads/main",
		".git/COMMIT_EDITMSG", "lib/.git/index", ".git/modules/lib/logs/HEAD")
	for i := range 1200 {
		events = append(events, writesTo(fmt.Sprintf("web/node_modules/p/node_modules/%d.js", i))...)
	}
	f := findingsOf(events...)
	assert.Contains(t, render(t, "text", f), "git's data, with refs/heads/main")

	f.Commits = []crosscheck.Commit{{ID: "0123456789abcdef", Subject: "Fix it"}}
	assert.Equal(t, "changed: 2 files, 1 commit, web/node_modules: 1,200 files", Totals(f))
	assert.Equal(t, []string{"a.go", "b.go"}, listedByName(t, f))
	gate, _ := Gate(f)
	assert.Contains(t, gate, "\nchanged: a.go (modified), b.go (modified); 1 commit; web/node_modules: 1,200 files\n")
	text := render(t, "text", f)
	assert.Contains(t, text, "\nChanges: 2 files, 1 commit\n")
	assert.Equal(t, 1, strings.Count(text, "node_modules"))
	assert.NotContains(t, text, ".git")
}

func TestIgnoredBuildOutputIsOneLine(t *testing.T) {
	shown := []string{"a.py", "build/edited.js", "build/observed.js", "ignored.py", "src/build/tracked.py"}
	events := writesTo(append(shown, ".mypy_cache/3.11/a.db", "dist/a.whl", "src/a.egg-info/PKG-INFO")...)
	events[2].Decision = audit.WouldDeny
	move := audit.Event{Op: audit.OpRename, Path: "b.py", To: "dist/b.py", Change: true, Decision: audit.Allow}
	f := findingsOf(append(events, move)...)
	for i, c := range f.Changes {
		f.Changes[i].Ignored = c.Path != "a.py" && c.Path != "src/build/tracked.py"
		if c.Path == "build/edited.js" {
			c.Steps[0].Tie = crosscheck.ByPath
		}
	}
	assert.ElementsMatch(t, append(shown, "dist/b.py"), listedByName(t, f))
	assert.Equal(t, "changed: 6 files, build output: 3 files; 1 operation refused", Totals(f))
	assert.Contains(t, render(t, "text", f), "build output: 3 files in .mypy_cache, dist, src/a.egg-info, by ")
}

func TestBuiltDocumentsAreBuildOutput(t *testing.T) {
	f := findingsOf(writesTo("docs/_build/html/index.html", "_site/index.html")...)
	for i := range f.Changes {
		f.Changes[i].Ignored = true
	}
	assert.Equal(t, "changed: build output: 2 files", Totals(f))
}

func TestAFolderThatIgnoresItselfCountsWithItsOutput(t *testing.T) {
	f := findingsOf(writesTo(".mypy_cache", ".mypy_cache/a.db", "dist")...)
	for i, c := range f.Changes {
		f.Changes[i].Ignored = c.Path == ".mypy_cache/a.db"
		f.Changes[i].Folder = c.Path != ".mypy_cache/a.db"
	}
	assert.Equal(t, []string{"dist"}, listedByName(t, f))
	assert.Equal(t, "changed: 1 folder, build output: 1 file", Totals(f))
}

func TestAnEditIsListedBeforeAReinstallThatGitDoesNotIgnore(t *testing.T) {
	events := writesTo(".venv/lib/a.pth", "src/a.py", "src/build/b.py")
	events[0].Rule.Kind = audit.RulePreset
	f := findingsOf(events...)
	for i := range f.Changes {
		f.Changes[i].Kind = crosscheck.Modified
	}
	assert.Regexp(t, `src/a.py.*\n.*src/build/b.py.*\n.*\.venv/lib/a.pth`, render(t, "text", f))
}

func TestWhatAReviewerNeedsIsNeverFolded(t *testing.T) {
	shown := []string{
		".git/config", ".git/hooks/pre-commit", ".git/info/exclude", ".git/modules/a/config",
		".git/modules/a/hooks/index", ".git/note", ".git/objects/info/alternates", ".git/worktrees/w/commondir",
		"src/target/linux.go", "vendor",
	}
	events := writesTo(append(shown, ".git/refs/heads/observed", "node_modules/observed", "node_modules/edited")...)
	events[len(shown)].Decision, events[len(shown)+1].Decision = audit.WouldDeny, audit.WouldDeny
	f := findingsOf(append(events, writesTo("node_modules/installed")...)...)
	for i, c := range f.Changes {
		f.Changes[i].Ignored = strings.HasPrefix(c.Path, "node_modules/")
		if c.Path == "node_modules/edited" {
			c.Steps[0].Tie = crosscheck.ByPath
		}
	}
	assert.ElementsMatch(t, append(shown, ".git/refs/heads/observed", "node_modules/observed", "node_modules/edited"),
		listedByName(t, f))
}

func TestWorkThatIsMovedIntoTheBulkIsListed(t *testing.T) {
	move := func(from, to string) audit.Event {
		return audit.Event{
			Op: audit.OpRename, Path: from, To: to, Change: true, Decision: audit.Allow,
			Rule: audit.Rule{Kind: audit.RulePreset},
		}
	}
	removal := move("node_modules/old", "")
	removal.Op = audit.OpRemove
	f := findingsOf(move("tests", ".git/objects/x"), move("notes.md", "node_modules/y"),
		move("node_modules/a", "node_modules/b"), move(".git/refs/heads/a", ".git/refs/heads/b"), removal)
	for i, c := range f.Changes {
		f.Changes[i].Ignored = strings.HasPrefix(c.Path, "node_modules/")
	}
	assert.Equal(t, []string{".git/objects/x", "node_modules/y"}, listedByName(t, f))
	assert.Contains(t, Totals(f), "node_modules: 2 files (1 deleted)")
}

func TestAToolsOwnFileThatCameAndWentIsOnlyCounted(t *testing.T) {
	var events []audit.Event
	note := func(name, preset string, ops ...audit.Op) {
		for _, op := range ops {
			events = append(events, audit.Event{
				Op: op, Path: name, Change: true, Decision: audit.Allow,
				Rule: audit.Rule{Kind: audit.RulePreset, Pattern: preset},
			})
		}
	}
	note(".coverage.host.1.x", "python", audit.OpCreate, audit.OpRemove)
	note(".coverage", "python", audit.OpCreate)
	note("uv.lock", "python", audit.OpRemove)
	note("conftest.py", "auto", audit.OpCreate, audit.OpRemove)
	assert.ElementsMatch(t, []string{".coverage", "uv.lock", "conftest.py"}, listedByName(t, findingsOf(events...)))
}
