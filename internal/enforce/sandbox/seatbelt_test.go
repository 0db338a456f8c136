package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

// spelledOut returns the profile with each parameter's value in its place.
func spelledOut(t *testing.T, p *plan) string {
	t.Helper()
	args := p.seatbelt()
	require.Equal(t, []string{"-p", "--"}, []string{args[0], args[len(args)-1]})
	return regexp.MustCompile(`\(param "P\d+"\)`).ReplaceAllStringFunc(args[1], func(use string) string {
		prefix := "-D" + strings.Split(use, `"`)[1] + "="
		at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		require.Positive(t, at, use)
		return args[at][len(prefix):]
	})
}

func TestSeatbeltProfile(t *testing.T) {
	p := &plan{Disk: "apfs", View: &view{
		Roots:      []audit.Root{{Path: "/tmp/a/work"}, {Path: "/lib"}},
		Hidden:     []string{"/tmp/b/key"},
		Writable:   []string{"/tmp"},
		ReadOnly:   []string{"/tmp/settings"},
		Exempt:     []string{"/tmp/settings/own"},
		RunFolders: []string{"/runs"},
		Sockets:    []string{"/run/docker.sock"},
	}}
	assert.Equal(t, seatbeltStart+seatbeltReadOnly+`(allow file-write* (subpath /tmp))
(deny file-write* (subpath /tmp/settings))
(allow file-write* (subpath /tmp/settings/own))
(allow file-write* (subpath /lib))
(allow file-write* (subpath /tmp/a/work))
(deny file-read-data file-write* (subpath /tmp/b/key))
(deny file-read* file-write* (subpath /runs))
(deny network-outbound (remote unix-socket (subpath /run/docker.sock)))
(deny network-outbound (remote unix-socket (subpath /runs)))
(deny file-write-unlink (literal /tmp/a))
(deny file-write-unlink (literal /tmp/b))
(deny file-write-unlink (literal /lib))
(deny file-write-unlink (literal /tmp/a/work))
(deny file-write* (literal /run/docker.sock))
(deny file-read* file-write* (require-all (subpath /lib) (filesystem-name apfs)))
(deny file-read* file-write* (require-all (subpath /tmp/a/work) (filesystem-name apfs)))
`, spelledOut(t, p))

	p.View.Writable = []string{"/"}
	assert.NotContains(t, spelledOut(t, p), "(deny file-write*)")
	assert.Contains(t, spelledOut(t, p), "(deny file-read* file-write* (subpath /runs))")
}

func TestNoPathIsReadAsARule(t *testing.T) {
	at := func(name string) *plan {
		return &plan{View: &view{
			Roots: []audit.Root{{Path: "/" + name}}, Writable: []string{"/other " + name}, Hidden: []string{"/key " + name},
		}}
	}
	for _, name := range []string{`")) (allow default) ;`, "a\\", "a\nb", "%s=é"} {
		assert.Equal(t, at("plain").seatbelt()[1], at(name).seatbelt()[1])
		assert.Contains(t, at(name).seatbelt(), "-DP1=/"+name)
	}
}
