package paths

import (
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
