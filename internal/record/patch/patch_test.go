package patch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/recordtest"
	"github.com/roguard/roguard/policy"
)

const maxSize = 1000

func filesOf(t *testing.T, root *recordtest.Root) (all []File) {
	t.Helper()
	run := root.Load()
	for file, err := range (Source{run, run.Dir, maxSize}).Files(run.Entries) {
		require.NoError(t, err)
		all = append(all, file)
	}
	return all
}

// asGitSees has each file's type, executable bit and content.
func asGitSees(t *testing.T, dir string) map[string]string {
	t.Helper()
	seen := map[string]string{}
	for name, entry := range recordtest.Snapshot(t, dir) {
		if !entry.Mode.IsDir() {
			seen[name] = fmt.Sprint(entry.Mode&^0o677, " ", entry.Content)
		}
	}
	return seen
}

// assertApplies has git apply the root's patch to start, which is a copy from before the run.
func assertApplies(t *testing.T, root *recordtest.Root, start string) (patchFile string) {
	t.Helper()
	var text strings.Builder
	for _, file := range filesOf(t, root) {
		text.WriteString(file.Patch)
	}
	patchFile = recordtest.Tree(t, recordtest.Files{"patch": text.String()}) + "/patch"
	if text.Len() > 0 {
		recordtest.Sh(t, start, fmt.Sprintf("git apply '%s'", patchFile))
	}
	assert.Equal(t, asGitSees(t, root.Dir), asGitSees(t, start), text.String())
	return patchFile
}

func TestEditIsSpelledAsGitSpellsIt(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, recordtest.Files{"a": "one\ntwo\n"}))
	run.Write("a", "one\n2\n3\n")
	run.Seal()
	const hunks = "@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n"
	id := func(content string) string {
		return strings.TrimSpace(recordtest.Sh(t, run.Dir, "printf '"+content+"' | git hash-object --stdin"))
	}
	header := fmt.Sprintf("diff --git a/a b/a\nindex %s..%s 100644\n", id("one\ntwo\n"), id("one\n2\n3\n"))
	want := File{
		Path: "a", Kind: Modified, Patch: header + "--- a/a\n+++ b/a\n" + hunks, Hunks: hunks, Added: 2, Removed: 1,
	}
	assert.Equal(t, []File{want}, filesOf(t, run.Root))
}

func TestGitAppliesEverySortOfChangeBothWays(t *testing.T) {
	dir := recordtest.Tree(t, recordtest.Files{
		"binary": "\x00\x01", "gone": "a\n", "moved": "b\n", "script": "c\n", "two words": "d", "log": "e\n",
	})
	start, first := recordtest.Copy(t, dir), asGitSees(t, dir)
	run := recordtest.Start(t, dir)
	run.Write("binary", fmt.Sprint("\x00", rand.New(rand.NewPCG(1, 2)).Perm(100)))
	run.Remove("gone")
	run.Rename("moved", `café "x"`)
	run.Chmod("script", 0o755)
	run.Write("two words", "no newline")
	run.Append("log", "more\n")
	run.Write("empty", "")
	run.Symlink("link", "script")
	run.Seal()

	kinds := map[string]Kind{}
	for _, file := range filesOf(t, run.Root) {
		kinds[file.Path] = file.Kind
		assert.Equal(t, file.Path == "binary", file.Binary, file.Path)
	}
	assert.Equal(t, map[string]Kind{
		"binary": Modified, "gone": Deleted, `café "x"`: Renamed, "script": Modified,
		"two words": Modified, "log": Modified, "empty": Created, "link": Created,
	}, kinds)

	recordtest.Sh(t, start, fmt.Sprintf("git apply --reverse '%s'", assertApplies(t, run.Root, start)))
	assert.Equal(t, first, asGitSees(t, start))
}

func TestWhatAPatchCannotHoldIsToldInNotes(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := recordtest.Tree(t, recordtest.Files{"private": "a\n", "large": "b\n", ".git/HEAD": "c\n"})
	recordtest.Sh(t, dir, "chmod 644 private")
	run := recordtest.StartWith(t, dir, policy.Options{DenyRead: []string{"*.key"}})
	run.Chmod("private", 0o600)
	run.Write("large", strings.Repeat("x", maxSize+1))
	run.Write("made-up.key", "not a real key\n")
	run.Mkdir("empty")
	run.Write(".git/HEAD", "left out\n")
	run.Seal()
	assert.Equal(t, []File{
		{Path: "empty", Kind: Created, Notes: []string{"is now a folder"}},
		{Path: "large", Kind: Modified, Notes: []string{"too large to show: 2 B became 1.0 kB"}},
		{Path: "made-up.key", Kind: Created, Notes: []string{"its content is not shown: a deny-read rule covers it"}},
		{Path: "private", Kind: Modified, Notes: []string{"mode 0644 became 0600"}},
	}, filesOf(t, run.Root))
}

func TestPatchNeedsOnlyTheRunsFolderAndFindsDamageThere(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, recordtest.Files{"a": "first\n"}))
	run.Write("a", "new\n")
	run.Seal()
	recordtest.WriteLater(t, run.Dir, "a", "later\n")
	assert.Equal(t, "@@ -1,1 +1,1 @@\n-first\n+new\n", filesOf(t, run.Root)[0].Hunks)

	loaded := run.Load()
	recordtest.WriteLater(t, run.Folder(), changes.StoredName(loaded.At("a").Before), "wrong\n")
	var last error
	for _, err := range (Source{loaded, loaded.Dir, maxSize}).Files(loaded.Entries) {
		last = err
	}
	var damage *changes.DamageError
	assert.ErrorAs(t, last, &damage)
}

func TestGitAppliesRandomRunsRootByRoot(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			tree := func(root int) string {
				return recordtest.Tree(t, recordtest.Files{
					"a": fmt.Sprintln(root), "b": "", "c/a": "x\n", "c/b/a": "\x00",
				})
			}
			run := recordtest.Start(t, tree(0), tree(1))
			random := rand.New(rand.NewPCG(seed, 0))
			for _, root := range run.Roots {
				root.ChangeAtRandom(random, 6)
			}
			run.Seal()
			for i, root := range run.Roots {
				assertApplies(t, root, tree(i))
			}
		})
	}
}
