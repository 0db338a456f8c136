package sandbox

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

// The machine that runs the tests has one Landlock ABI, so the others are checked here.
func TestOlderLandlockIsAskedForLessAndSaysSo(t *testing.T) {
	for _, c := range []struct {
		abi   landlockABI
		lacks string
		// rights are the kernel's bits that this ABI knows.
		rights uint64
	}{
		{2, "signals truncating sockets", 1<<14 - 1},
		{3, "signals sockets", 1<<15 - 1},
		{6, "sockets", 1<<16 - 1},
		{9, "", 1<<17 - 1},
	} {
		v := &view{Dir: "/p", Sockets: []string{"/run/docker.sock"}}
		p := plan{Tier: audit.TierShared, Landlock: c.abi, View: v}
		said := strings.Join(p.landlockLacks(), " ")
		for _, word := range []string{"signals", "truncating", "sockets"} {
			assert.Equal(t, strings.Contains(c.lacks, word), strings.Contains(said, word), "ABI %d: %s", c.abi, word)
		}
		assert.Zero(t, c.abi.fileRights(p.View)&^c.rights, "ABI %d", c.abi)
		assert.Equal(t, c.abi >= 9, len(p.header().Hidden) > 0, "ABI %d", c.abi)
		assert.Equal(t, c.abi < 6, c.abi.restrictsFiles(&view{Writable: []string{"/"}}), "ABI %d", c.abi)
	}
}
