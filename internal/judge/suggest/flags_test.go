package suggest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

func TestFlags(t *testing.T) {
	p := mustLoad(t, project(t, ""), policy.Options{
		Allow: []string{"src", "!src/vendor"}, Deny: []string{"src/gen", "old"}, DenyRead: []string{".env"},
	})
	adviser, err := NewAdviser(audit.Run{Folder: t.TempDir(), Header: headerOf(p)})
	require.NoError(t, err)
	write := func(name string) audit.Event { return request(p, audit.OpWrite, name) }
	move := audit.Event{Op: audit.OpRename, Path: "a", To: "b", Decision: audit.Deny}
	for name, c := range map[string]struct {
		event audit.Event
		want  string
	}{
		"allowed":              {write("src/a.go"), ""},
		"no rule":              {write("docs/a.md"), "--allow docs/a.md"},
		"quoted":               {write("a b*"), `--allow 'a b\*'`},
		"denied":               {write("src/gen/a.go"), "--deny '!src/gen/a.go'"},
		"denied and no rule":   {write("old/a"), "--deny '!old/a' --allow old/a"},
		"unreadable":           {request(p, audit.OpRead, ".env"), "--deny-read '!.env'"},
		"both names of a move": {move, "--allow a --allow b"},
		"a move's target":      {audit.Event{Op: audit.OpRename, Path: "a", To: "b", Refused: "b"}, "--allow b"},
		"a save":               {refusedSave("a.txt.tmp1", "a.txt"), "--allow a.txt"},
		"an allow's exception": {write("src/vendor/a.go"), ""},
		"unspellable":          {write("a\nb"), ""},
		"refused by no rule":   {audit.Event{Op: audit.OpWrite, Path: "a", Decision: audit.Deny, Reason: "full"}, ""},
	} {
		assert.Equal(t, c.want, adviser.Flags(&c.event), name)
	}
}

func TestFlagsLiftTheExceptionsOfAFile(t *testing.T) {
	dir := project(t, "")
	const rules = `allow = ["*.py", "src", "!./setup.py", "!src/gen", "!*.lock"]`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "roguard.toml"), []byte(rules), 0o644))
	p, err := policy.Load(dir, policy.Options{})
	require.NoError(t, err)
	adviser, err := NewAdviser(audit.Run{Folder: t.TempDir(), Header: headerOf(p)})
	require.NoError(t, err)
	for name, c := range map[string]struct {
		flags         string
		allow, others []string
	}{
		"setup.py":       {"--allow setup.py", []string{"setup.py"}, []string{"*.py", "."}},
		"src/gen/a.lock": {"--allow src/gen --allow '**/*.lock'", []string{"src/gen", "**/*.lock"}, []string{"src/gen"}},
		"src/a.lock":     {"--allow '**/*.lock'", []string{"**/*.lock"}, []string{"*.lock", "src/a.lock"}},
	} {
		isAllowedBy := func(allow []string) bool {
			wider, err := policy.Load(dir, policy.Options{Allow: allow})
			require.NoError(t, err)
			return wider.Decide(policy.Write, name).Allowed
		}
		assert.Equal(t, c.flags, adviser.Flags(new(request(p, audit.OpWrite, name))))
		assert.True(t, isAllowedBy(c.allow), name)
		assert.False(t, isAllowedBy(c.others), name)
	}
}

func TestIsRefusedSave(t *testing.T) {
	for _, c := range []struct {
		purpose             audit.Purpose
		target, to, refused string
		want                bool
	}{
		{purpose: audit.Temporary, target: "a", refused: "a", want: true},
		{purpose: audit.Temporary, to: "a", refused: "a", want: true},
		{purpose: audit.Temporary, target: "guess", to: "a", refused: "a", want: true},
		{purpose: audit.Temporary, target: "a"},
		{purpose: audit.Temporary},
		{to: "a", refused: "a"},
	} {
		e := audit.Event{Path: "tmp", Purpose: c.purpose, Target: c.target, To: c.to, Refused: c.refused}
		assert.Equal(t, c.want, IsRefusedSave(&e), "%+v", c)
	}
}
