package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrackedAgreesWithGit(t *testing.T) {
	const fill = `mkdir -p a/b z; touch a/b/$(printf 'long%.0s' $(seq 60)) "z/odd name" $(seq 300); git add .
		git -c user.name=n -c user.email=n@example.invalid commit -qm m;`
	for name, script := range map[string]string{
		"no index":  "git init -q",
		"version 2": "git init -q;" + fill,
		"version 3": "git init -q;" + fill + "touch new; git add -N new",
		"version 4": "git init -q;" + fill + "git update-index --index-version 4",
		"sha256":    "git init -q --object-format=sha256;" + fill,
		"conflict": "git init -q; touch a; id=$(git hash-object -w a);" +
			`printf "100644 $id %s\ta\n" 1 2 3 | git update-index --index-info`,
		"sparse": "git init -q;" + fill + "git sparse-checkout set --cone --sparse-index z",
		"split": "git init -q; git config splitIndex.maxPercentChange 100;" + fill +
			"git update-index --split-index; git rm -q $(seq 100 270) 7; echo x > 5; touch new; git add .",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", script+"\ngit ls-files --deduplicate")
			cmd.Dir = dir
			cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
			want, err := cmd.Output()
			require.NoError(t, err)
			r, found := FromWorktree(dir)
			require.True(t, found)
			tracked, err := r.Tracked()
			require.NoError(t, err)
			assert.Equal(t, strings.TrimSpace(string(want)), strings.Join(tracked, "\n"))
		})
	}
}

func TestDamagedIndexIsAnError(t *testing.T) {
	entry := strings.Repeat("\x00", 62)
	for name, content := range map[string]string{
		"empty":         "",
		"version 5":     "DIRC\x00\x00\x00\x05\x00\x00\x00\x00",
		"cut short":     "DIRC\x00\x00\x00\x02\xff\xff\xff\xff" + entry + "name",
		"strips more":   "DIRC\x00\x00\x00\x04\x00\x00\x00\x01" + entry + "\x05name\x00",
		"shared absent": "DIRC\x00\x00\x00\x02\x00\x00\x00\x00link\x00\x00\x00\x14" + strings.Repeat("x", 40),
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "index"), []byte(content), 0o644))
		_, err := Repository{Worktree: dir, GitDir: dir, CommonDir: dir}.Tracked()
		assert.ErrorIs(t, err, errIndex, name)
	}
}

func TestTrackedChangesNothing(t *testing.T) {
	r := newFixture(t, repository+"git update-index --split-index; age")
	repo, _ := FromWorktree(r.dir)
	tracked, err := repo.Tracked()
	require.NoError(t, err)
	assert.Equal(t, []string{"base"}, tracked)
	shared, err := filepath.Glob(filepath.Join(repo.GitDir, "sharedindex.*"))
	require.NoError(t, err)
	require.Len(t, shared, 1)
	info, err := os.Stat(shared[0])
	require.NoError(t, err)
	assert.Greater(t, time.Since(info.ModTime()), time.Hour, "plain git would have touched it")
}

func TestWithoutGitWhatIsTrackedIsUnknown(t *testing.T) {
	r := newFixture(t, repository)
	installed := gitPaths
	gitPaths = []string{filepath.Join(r.home, "no-git")}
	defer func() { gitPaths = installed }()
	repo, found := Find(r.dir)
	require.True(t, found)
	_, err := repo.Tracked()
	require.ErrorContains(t, err, "git is not at")
	_, err = NewBaseline(r.dir).NewSearch(func(string) bool { return true }).In(repo)
	require.ErrorContains(t, err, "git is not at")
}
