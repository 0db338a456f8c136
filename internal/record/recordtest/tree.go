package recordtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Files has the content of regular files, by relative path.
type Files map[string]string

// Tree returns a new temporary folder with the files in it. They are a day old, so that
// any later write shows in their times, however coarse the filesystem's clock is.
func Tree(t *testing.T, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, content := range files {
		writeAt(t, filepath.Join(dir, name), content, time.Now().Add(-24*time.Hour))
	}
	return dir
}

// WriteLater writes a file as someone would an hour after the run.
func WriteLater(t *testing.T, dir, name, content string) {
	t.Helper()
	writeAt(t, filepath.Join(dir, name), content, time.Now().Add(time.Hour))
}

func writeAt(t *testing.T, name, content string, when time.Time) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	require.NoError(t, os.Chtimes(name, when, when))
}

// Read returns the regular files beneath dir.
func Read(t *testing.T, dir string) Files {
	t.Helper()
	files := Files{}
	for name, entry := range Snapshot(t, dir) {
		if entry.Mode.IsRegular() {
			files[name] = entry.Content
		}
	}
	return files
}

// An Entry is what a Snapshot holds of one path.
type Entry struct {
	Mode fs.FileMode
	// Content is a file's, or a symbolic link's target.
	Content string
	// Modified is set for regular files only.
	Modified time.Time
	// LinkedTo is the first name of the same file, if this is a further hard link to it.
	LinkedTo string
}

// Snapshot describes everything beneath dir, by relative path.
func Snapshot(t *testing.T, dir string) map[string]Entry {
	t.Helper()
	entries := map[string]Entry{}
	firstNames := map[string]fs.FileInfo{}
	tree := os.DirFS(dir)
	require.NoError(t, fs.WalkDir(tree, ".", func(name string, found fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := found.Info()
		require.NoError(t, err)
		entry := Entry{Mode: info.Mode()}
		switch {
		case info.Mode().Type() == fs.ModeSymlink:
			entry.Content, err = fs.ReadLink(tree, name)
		case info.Mode().IsRegular():
			var content []byte
			content, err = fs.ReadFile(tree, name)
			entry.Content = string(content)
			entry.Modified = info.ModTime()
		}
		for first, other := range firstNames {
			if os.SameFile(info, other) {
				entry.LinkedTo = first
			}
		}
		if entry.LinkedTo == "" {
			firstNames[name] = info
		}
		entries[name] = entry
		return err
	}))
	return entries
}

// Copy returns a new temporary folder with a copy of what is in dir.
func Copy(t *testing.T, dir string) string {
	t.Helper()
	other := Tree(t, nil)
	Sh(t, dir, fmt.Sprintf("cp -Rp . '%s'", other))
	return other
}

// Sh runs a script in dir, with none of the user's settings for git, and returns its output.
func Sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com",
		"GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
		// Maintenance in the background would change the repository under the test.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
	}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}
