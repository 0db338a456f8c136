package mount_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
)

// folderWith returns a new folder with files, given as pairs of a name and a content.
func folderWith(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := paths.Resolve(t.TempDir())
	require.NoError(t, err)
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(dir, files[0])
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(files[1]), 0o755))
	}
	return dir
}

func withTimeout(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// sh runs a script in dir. The process that serves a mount must not start one inside it, so the shell goes there.
func sh(t *testing.T, dir, script string) error {
	return exec.CommandContext(withTimeout(t), "sh", "-ec", `cd "$0"; `+script, dir).Run()
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(t, err)
	return string(content)
}

func TestPrepareProtectsWhatTheCommandLineDoes(t *testing.T) {
	const settings = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./tools/check.sh"}]}]}}`
	const script = `exec 2>/dev/null; echo "$ROGUARD_DIR" >dir
		for file in tools/check.sh sub/tools/check.sh ~/.claude/settings.json tools/other.sh ~/.claude/state; do
			echo changed >"$file"
		done; exit 0`
	setUp := func() (project, home string) {
		home = folderWith(t, ".claude/settings.json", "{}")
		t.Setenv("HOME", home)
		return folderWith(t,
			".claude/settings.json", settings, "tools/check.sh", "true", "roguard.toml", `require = "false"`,
			"sub/.claude/settings.json", settings, "sub/tools/check.sh", "true"), home
	}
	contents := func(project, home string) []string {
		return []string{
			read(t, project, "tools/check.sh"), read(t, project, "sub/tools/check.sh"),
			read(t, home, ".claude/settings.json"),
			read(t, project, "tools/other.sh"), read(t, home, ".claude/state"),
		}
	}
	project, home := setUp()
	require.NoError(t, sh(t, project, script))
	require.Equal(t, strings.Repeat("changed\n", 5), strings.Join(contents(project, home), ""), "unguarded")

	project, home = setUp()
	rules, err := policy.Load(project, policy.Options{Allow: []string{"."}})
	require.NoError(t, err)
	command, err := mount.Prepare(mount.Config{Policy: rules}, mount.Confinement{}, []string{"sh", "-c", script})
	require.NoError(t, err)
	_, err = command.Run(withTimeout(t), nil)
	require.NoError(t, err)
	_, err = command.Close()
	require.NoError(t, err)

	assert.Equal(t, []string{"true", "true", "{}", "changed\n", "changed\n"}, contents(project, home))
	assert.Equal(t, project+"\n", read(t, project, "dir"))
	assert.Empty(t, os.Getenv("ROGUARD_DIR"), "the caller's environment is its own")
	run, err := audit.Read(command.Log().Folder(), nil)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(run.Files, " "), "harness/claude/settings/")
	assert.Empty(t, run.Requirements, "the library runs none, so the report must not wait for one")
}

func TestRuleThatIsAddedInMidRunIsJudgedFromThenOn(t *testing.T) {
	const commit = `git add .; git -c user.name=a -c user.email=a@example.com commit -qm`
	project := folderWith(t, "src/a", "", "docs/a", "", "docs/edited", "")
	require.NoError(t, sh(t, project, "git init -q; "+commit+" first"))
	outside, err := os.OpenRoot(project)
	require.NoError(t, err)
	defer func() { _ = outside.Close() }()
	rules, err := policy.Load(project, policy.Options{Allow: []string{"src"}, Presets: []string{"git"}})
	require.NoError(t, err)
	m, err := mount.Attach(mount.Config{Policy: rules}, "")
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = mount.Detach(project) }) // for a failure before Close

	add := func(kind policy.Kind, pattern string) {
		assert.NoError(t, m.Authority().Add(policy.Rule{Kind: kind, Pattern: pattern, Origin: "test"}))
	}
	require.NoError(t, sh(t, project, "echo 1 >src/a; "+commit+" before"))
	require.Error(t, sh(t, project, "echo 1 >docs/a"))
	add(policy.Allow, "docs")
	add(policy.Deny, "src")
	require.NoError(t, sh(t, project, "echo 2 >docs/a; "+commit+" after"))
	require.Error(t, sh(t, project, "echo 2 >src/a"))
	// The kernel's clock for files runs up to a tick behind, so the edit is made until it shows a later time.
	added := time.Now()
	assert.Eventually(t, func() bool {
		err := outside.WriteFile("docs/edited", []byte("by the user"), 0o644)
		info, _ := outside.Stat("docs/edited")
		return err == nil && info.ModTime().After(added)
	}, time.Minute, time.Millisecond)
	_, err = m.Close()
	require.NoError(t, err)

	found, err := evidence.Judge(m.Log().Folder(), evidence.Options{})
	require.NoError(t, err)
	assert.Equal(t, crosscheck.Blocked, found.Verdict)
	var refused []string
	for _, denial := range found.Denials {
		if !denial.Event.Routine {
			refused = append(refused, denial.Path+": "+denial.Event.Why())
		}
	}
	assert.Equal(t, []string{"docs/a: default", "src/a: deny src"}, refused)
	assert.Equal(t, []audit.Unguarded{{Path: "docs/edited", Kind: audit.Modified}}, found.Run.Scan.Unguarded)
	history := read(t, m.Log().Folder(), "git.json")
	assert.Contains(t, history, `"before"`)
	assert.Contains(t, history, `"after"`)
	assert.NotContains(t, history, "outside_rules")
}

func TestRunRefusesRootsThatItWouldNotMount(t *testing.T) {
	outer := t.TempDir()
	inner := filepath.Join(outer, "inner")
	require.NoError(t, os.Mkdir(inner, 0o700))
	rules, err := policy.Load(inner, policy.Options{Roots: []policy.Root{{Path: outer, Scanned: true}}})
	require.NoError(t, err)
	_, err = mount.Attach(mount.Config{Policy: rules}, "")
	require.ErrorContains(t, err, "lies in another guarded folder")
}
