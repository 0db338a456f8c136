package toolchain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestIsUnguarded(t *testing.T) {
	for path, want := range map[string]bool{
		".git/index": true, "lib/.git/index.lock": true, ".git/hooks/index": false, ".git/config": false, ".git/objects/7b/d5": false,
		"src/__pycache__/a.cpython-311.pyc": true, "src/__pycache__/a.py": false,
		"src/.a.py.swp": true, "src/.#a.py": true, "src/#a.py#": true, "src/movie.swf": false, ".a.swp/main.go": false, "src/a.py": false,
	} {
		assert.Equal(t, want, IsRoutineUnguarded(audit.Unguarded{Path: path, Kind: audit.Modified}), path)
	}
	assert.True(t, IsRoutineUnguarded(audit.Unguarded{Path: ".git/objects/7b/d5", Kind: audit.Touched}))
}
