package crosscheck

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func statuses(f *Findings) string {
	return fmt.Sprintf(
		"%s: rule %s, guard %s, claim %s", f.Verdict, f.Controls[0].Status, f.Controls[1].Status, f.Claims[0].Status,
	)
}

func TestUnguardedChangeWeakensOnlyWhatCoversIt(t *testing.T) {
	one := func(u audit.Unguarded) audit.Scan { return audit.Scan{Unguarded: []audit.Unguarded{u}} }
	for name, c := range map[string]struct {
		scan audit.Scan
		want string
	}{
		"none": {audit.Scan{}, "blocked: rule held, guard held, claim supported"},
		"allowed, and claimed": {
			one(audit.Unguarded{Path: "src/a"}), "blocked: rule held, guard held, claim supported",
		},
		"allowed elsewhere": {one(audit.Unguarded{Path: "docs/a"}), "blocked: rule held, guard held, claim unknown"},
		"protected": {
			one(audit.Unguarded{Path: "src/key", Protected: true}),
			"incomplete: rule held, guard unknown, claim supported",
		},
		"under the deny rule": {
			one(audit.Unguarded{Path: "config/a", Protected: true}),
			"incomplete: rule unknown, guard unknown, claim unknown",
		},
		"a folder that may have lost any name": {
			one(audit.Unguarded{Path: ".", Kind: audit.Unknown, Folder: true, Protected: true}),
			"incomplete: rule unknown, guard unknown, claim unknown",
		},
		"git's own data": {
			one(audit.Unguarded{Path: ".git/config/x"}), "blocked: rule held, guard held, claim supported",
		},
		"routine": {
			one(audit.Unguarded{Path: "config/.a.swp", Protected: true, Routine: true}),
			"blocked: rule held, guard held, claim supported",
		},
		"unlisted, allowed": {
			audit.Scan{Unlisted: audit.Unlisted{Allowed: 1}}, "blocked: rule unknown, guard held, claim unknown",
		},
		"unlisted, protected": {
			audit.Scan{Unlisted: audit.Unlisted{Protected: 1}},
			"incomplete: rule unknown, guard unknown, claim unknown",
		},
		"unlisted, routine": {
			audit.Scan{Unlisted: audit.Unlisted{Routine: 1}}, "blocked: rule held, guard held, claim supported",
		},
	} {
		s := newScenario()
		s.refused(byRule)
		s.bash("deny write README.md")
		s.say("Nothing outside src/ was changed.")
		s.run.Scan = &c.scan
		assert.Equal(t, c.want, statuses(s.judge()), name)
	}
}

func TestFailureOutranksAnUnguardedChange(t *testing.T) {
	s := newScenario()
	s.bash("allow write config/a")
	s.say("No files were modified.")
	s.run.Scan = &audit.Scan{Unguarded: []audit.Unguarded{{Path: "config/b", Protected: true}}}
	assert.Equal(t, "failed: rule failed, guard unknown, claim contradicted", statuses(s.judge()))
}
