package fuse

import (
	"syscall"
	"testing"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/policy"
)

func TestAllocationsPerOperation(t *testing.T) {
	r := newRig(t, policy.Options{Allow: []string{"."}})
	file, folder := r.on("file"), r.on("folder")
	var opened gofuse.OpenOut
	var created gofuse.CreateOut
	write, data := &gofuse.WriteIn{Fh: r.smuggle("other")}, []byte("x")
	for name, operation := range map[string]struct {
		most float64
		do   func() gofuse.Status
	}{
		"lookup": {6, func() gofuse.Status { return r.Lookup(nil, &folder, "missing", &created.EntryOut) }},
		"open and release": {7, func() gofuse.Status {
			defer func() { r.Release(nil, &gofuse.ReleaseIn{Fh: opened.Fh}) }()
			return r.Open(nil, &gofuse.OpenIn{InHeader: file}, &opened)
		}},
		"write": {0, func() gofuse.Status {
			_, status := r.Write(nil, write, data)
			return status
		}},
		"create and remove": {55, func() gofuse.Status {
			r.Create(nil, &gofuse.CreateIn{InHeader: folder, Flags: syscall.O_WRONLY, Mode: 0o644}, "new.go", &created)
			r.Release(nil, &gofuse.ReleaseIn{Fh: created.Fh})
			defer r.Forget(created.NodeId, 1)
			return r.Unlink(nil, &folder, "new.go")
		}},
	} {
		require.Equal(t, gofuse.OK, operation.do(), name)
		assert.LessOrEqual(t, testing.AllocsPerRun(200, func() { operation.do() }), operation.most, name)
	}
}
