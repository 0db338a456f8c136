package mount_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/undo"
	"github.com/roguard/roguard/policy"
)

func TestOneServerGuardsSeveralRoots(t *testing.T) {
	newRoot := func() string { return folderWith(t, "src/a", "first", "b", "first") }
	app, lib, home := newRoot(), newRoot(), newRoot()
	rules, err := policy.Load(app, policy.Options{
		Roots: []policy.Root{{Path: lib, Scanned: true}, {Path: home}},
		Allow: []string{"src", lib + "/src", home + "/src/a"},
	})
	require.NoError(t, err)
	header := audit.Header{Dir: app, Mountpoint: app, Tier: audit.TierMount, Roots: rules.Roots(), Rules: rules.Rules()}
	log, err := audit.Create("", header)
	require.NoError(t, err)
	server, err := fuse.New(fuse.Config{Policy: rules, Log: log})
	require.NoError(t, err)

	var mounts []*mountpoint.Attachment
	for _, root := range []string{app, lib, home} {
		outside, err := os.OpenRoot(root)
		require.NoError(t, err)
		defer func() { _ = outside.Close() }()
		attached, err := mountpoint.Claim(root)
		require.NoError(t, err)
		t.Cleanup(func() { _ = attached.Detach() })
		mounts = append(mounts, attached)
		// A mount is found again by the name that it is given here, so each needs its own.
		require.NoError(t, attached.Attach(root, func(conn mountpoint.Connection) error {
			return server.Serve(fuse.Connection{Root: root, Device: conn.Device, Proc: conn.Proc})
		}))
		require.NoError(t, outside.WriteFile("src/unseen", nil, 0o644))
	}
	for _, root := range []string{app, lib, home} {
		require.NoError(t, sh(t, root, "echo second >src/a"))
		require.Error(t, sh(t, root, "echo second >b"))
	}
	for _, attached := range mounts {
		require.NoError(t, attached.Detach())
	}
	require.NoError(t, server.Close())
	_, err = log.Seal(nil)
	require.NoError(t, err)

	found, err := evidence.Judge(log.Folder(), evidence.Options{})
	require.NoError(t, err)
	assert.Equal(t, crosscheck.Review, found.Verdict, "it tried to overwrite files outside the folder")
	var changed, refused, unguarded []string
	for _, change := range found.Changes {
		changed = append(changed, change.Path)
	}
	for _, denial := range found.Denials {
		refused = append(refused, denial.Path)
	}
	for _, u := range found.Run.Scan.Unguarded {
		unguarded = append(unguarded, u.Path)
	}
	assert.ElementsMatch(t, []string{"src/a", lib + "/src/a", home + "/src/a"}, changed)
	assert.ElementsMatch(t, []string{"b", lib + "/b", home + "/b"}, refused)
	assert.ElementsMatch(t, []string{"src/unseen", lib + "/src/unseen"}, unguarded, "home has no scan")

	roots, err := changes.Load(log.Folder())
	require.NoError(t, err)
	defer roots.Close()
	require.Len(t, roots, 3)
	for _, run := range roots {
		root := run.Dir
		require.Equal(t, "second\n", read(t, root, "src/a"))
		plan, err := undo.New(run, run.Entries, false)
		require.NoError(t, err)
		_, err = plan.Apply(func(int, int) {})
		require.NoError(t, err)
		plan.Close()
		assert.Equal(t, "first", read(t, root, "src/a"))
	}
}
