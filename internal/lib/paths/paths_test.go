package paths

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestResolveFollowsEveryLinkThatExists(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(dir+"/real", 0o755))
	require.NoError(t, os.WriteFile(dir+"/real/file", nil, 0o644))
	require.NoError(t, os.Symlink("real", dir+"/link"))
	for name, want := range map[string]string{
		"real/file": "real/file", "real/not/yet": "real/not/yet",
		"link": "real", "link/file": "real/file", "link/not/yet": "real/not/yet",
	} {
		got, err := Resolve(dir + "/" + name)
		require.NoError(t, err)
		assert.Equal(t, dir+"/"+want, got)
	}
	_, err = Resolve(dir + "/real/file/below")
	assert.Error(t, err)
}

func TestRelative(t *testing.T) {
	for _, c := range []struct{ path, dir, want string }{
		{"/a/b/c", "/a", "b/c"}, {"/a", "/a", "."}, {"/ab", "/a", ""}, {"/a", "/", "a"},
	} {
		got, ok := Relative(c.path, c.dir)
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.want != "", ok)
	}
}

func TestOutermost(t *testing.T) {
	for all, want := range map[string]string{
		"b a/x a a":      "a b",
		"a a-b a/c ab/c": "a a-b ab/c", // a-b sorts between a and a/c
		"-x a/b .":       ".",
		"/a/b/c /a /ab":  "/a /ab",
		"/a /":           "/",
	} {
		assert.Equal(t, strings.Fields(want), Outermost(strings.Fields(all)), all)
	}
	assert.Nil(t, Outermost(nil))
}

func TestDirAndUpwardAgreeWithPathDir(t *testing.T) {
	for name, upward := range map[string][]string{
		".": nil, "/": nil, "a": {"a"}, "/a": {"/a"}, "a/b/c": {"a/b/c", "a/b", "a"}, "/a/b": {"/a/b", "/a"},
	} {
		assert.Equal(t, path.Dir(name), Dir(name))
		assert.Equal(t, upward, slices.Collect(Upward(name)))
	}
}
