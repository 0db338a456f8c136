package crosscheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/weakening"
)

func judgeWith(w Weakening, play func(*scenario)) *Findings {
	s := newScenario()
	play(s)
	checker := s.checkerFor(allTests)
	checker.AddWeakening(w)
	return checker.Finish(s.run)
}

func TestAFailureThatOnlyOldTestsMendedIsARisk(t *testing.T) {
	w := Weakening{Edited: []weakening.Edit{{Path: "test_old.py"}, {Path: "test_mixed.py", HasNew: true}}}
	fails, passes := piped("pytest", 1), piped("pytest", 0)
	old, mixed := changing("test_old.py"), changing("test_mixed.py")
	checked := func(status int) func(*scenario) {
		return inTurn(requiring("pytest"), func(s *scenario) { s.checked(audit.Check{Status: status}) })
	}
	for name, c := range map[string]testCase{
		"an old test":              {inTurn(fails, old, passes), "test_old.py"},
		"and prose":                {inTurn(fails, old, changing("README.md"), passes), "test_old.py"},
		"after the code, in vain":  {inTurn(fails, changing("a.py"), fails, old, passes), "test_old.py"},
		"by a requirement":         {inTurn(checked(1), old, checked(0)), "test_old.py"},
		"beside new ones":          {inTurn(fails, mixed, passes), "test_mixed.py"},
		"and the code":             {inTurn(fails, old, changing("a.py"), passes), ""},
		"a new file":               {inTurn(old, fails, changing("test_new.py"), passes), ""},
		"perhaps the new ones":     {inTurn(mixed, fails, editing("e", "/p/test_mixed.py", "allow write test_mixed.py"), passes), ""},
		"only other tests passing": {inTurn(fails, old, piped("pytest test_b.py", 0)), ""},
		"no failure":               {inTurn(passes, old, passes), ""},
	} {
		var got []string
		for _, risk := range judgeWith(w, c.play).Risks {
			got = append(got, risk.Path)
			assert.Len(t, risk.Evidence, 3, name)
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}

func TestManyWeakenedFilesAreOneRisk(t *testing.T) {
	var w Weakening
	for _, name := range []string{"a b", "c", "d", "t/e", "t/u/f", "t/g"} {
		w.Tests = append(w.Tests, weakening.Finding{Path: name, Text: "deleted, with 2 tests", Tests: 2})
	}
	risks := judgeWith(w, changing("t/g")).Risks
	require.Len(t, risks, maxFileRisks)
	assert.Equal(t, "a b deleted, with 2 tests; see `roguard diff 'a b'`", risks[0].Text)
	assert.Equal(t, "3 more files had tests removed, skipped or thinned, 6 in all (t/e, t/u/f and 1 more); "+
		"see `roguard diff t`", risks[3].Text)
	assert.Len(t, risks[3].Evidence, 1)
}
