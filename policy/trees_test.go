package policy_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/policy"
)

func TestCMakeMayFillBuildUnlessItIsTheProjectsOwn(t *testing.T) {
	for _, c := range []struct {
		files, tracked string
		want           bool
	}{
		{"CMakeLists.txt", "CMakeLists.txt", true},
		{"CMakeLists.txt build/CMakeCache.txt", "CMakeLists.txt", true},
		{"CMakeLists.txt build/release.sh", "CMakeLists.txt", false},
		{"CMakeLists.txt build/CMakeCache.txt build/release.sh", "build/release.sh", false},
	} {
		dir := touched(t, c.files)
		add := exec.CommandContext(t.Context(), "sh", "-ec", `cd "$0"; git init -q; git add "$1"`, dir, c.tracked)
		require.NoError(t, add.Run())
		p := load(t, dir, presets("auto"))
		assert.Equal(t, c.want, p.Decide(policy.Write, "build/release.sh").Allowed, c.files)
		assert.Equal(t, c.want, p.Disposable()("build/release.sh"), c.files)
	}
}
