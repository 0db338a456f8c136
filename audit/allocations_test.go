// The race detector makes allocations of its own.
//go:build !race

package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAChangeIsLoggedWithoutAllocating(t *testing.T) {
	w := create(t, "", "/work")
	e := Event{
		Op: OpCreate, Path: "caf\xe9/\n", Change: true, Decision: Allow,
		Rule: Rule{Kind: RuleAllow, Pattern: "."}, Process: &Process{PID: 1},
	}
	assert.Zero(t, testing.AllocsPerRun(200, func() {
		if w.Record(&e) != nil || w.Result(e.Seq, nil) != nil {
			t.Error("cannot log")
		}
	}))
}
