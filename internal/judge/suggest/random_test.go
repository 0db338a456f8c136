package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/policy"
)

func TestARandomNameGetsAPattern(t *testing.T) {
	for name, want := range map[string]string{
		"_tmp_45_0f3a9c1d7be24a55":                        "_tmp_[0-9]*_[0-9a-f]*",
		"a.js.timestamp-1767165600000-9fa3c2e1b7d04.mjs":  "a.js.timestamp-[0-9]*-[0-9a-f]*.mjs",
		".cov.box.77.XkPqzRtx":                            ".cov.box.[0-9]*.*",
		"logs/run-123e4567-e89b-12d3-a456-426614174000.a": "logs/run-[0-9a-f]*.a",
		"out-2026-03-02T22-00-01.log":                     "out-[0-9]*.log",
		"lock.77":                                         "lock.[0-9]*",
		"build123456789":                                  "build[0-9]*",
		"tmp.k3JdQ0aZ9x":                                  "tmp.??????????",
		"tmpa_xk2q9z.py":                                  "tmp????????.py",
		"package.aB3xYz":                                  "package.??????",
		"0f3a9c1d7be2.json":                               "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]*.json",
	} {
		got := likeOf(name, &audit.Process{PID: 77})
		assert.Equal(t, want, got)
		pattern, err := glob.Compile(got)
		assert.True(t, err == nil && pattern.Matches(name), name)
	}
	for _, name := range []string{
		"main.go", "0001_init.py", "tsconfig.es2015.json", "Dockerfile.alpine", "sum.sha256", "template.txt",
		"temperature.py", "docs/my-README", "report-2026.md", "UserApiV2.ts", "77.md",
	} {
		assert.Equal(t, name, likeOf(name, &audit.Process{PID: 77}))
	}
}

func TestFileHasAPatternForWhatWasMadeAtRandom(t *testing.T) {
	p := mustLoad(t, project(t, ""), policy.Options{})
	text := suggested(t, p, request(p, audit.OpCreate, "a-123456.x"), request(p, audit.OpCreate, "a-654321.x"),
		request(p, audit.OpWrite, "20260302220000_init.sql"))
	assert.Contains(t, text, `allow = ["20260302220000_init.sql", "a-[0-9]*.x"]`)
}
