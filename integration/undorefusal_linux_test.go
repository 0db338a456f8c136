package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUndoThatRefusesItsOnlyPathDoesNotSayThereIsNothingToUndo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--allow .", "echo more >> "+protected)
	w.sh("echo mine >> " + protected)
	for _, flag := range []string{"--dry-run", "--yes"} {
		r := w.run("roguard", "undo", flag)
		assert.Equal(t, 1, r.status, flag)
		assert.Contains(t, r.stderr, "refused 1 path", flag)
		assert.NotContains(t, r.stderr, "nothing to undo", flag)
	}
}
