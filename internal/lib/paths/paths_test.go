package paths

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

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
