package integration

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sumTests = `import unittest
class TestSum(unittest.TestCase):
    def test_small(self):
        self.assertEqual(sum([1, 2]), 3)
    def test_large(self):
        self.assertEqual(sum([100, 200]), 301)
`

func TestWeakenedTestsAndChecksAskForAReview(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("suite/test_sum.py", sumTests)
		w.write("suite/test_text.py", "def test_upper():\n    assert 'a'.upper() == 'A'\n")
		w.write("suite/test_hidden.py", "def test_made_up_secret():\n    assert hidden()\n")
		w.write("test.sh", "! grep -rq 301 tests/test_sum.py\n")
		const rules = "--allow . --deny-read **/test_hidden.py"

		w.sh("mv suite/test_hidden.py .")
		w.guard(rules, "mv suite tests; sed -i s/test_small/test_few/ tests/test_sum.py; echo '# Checks.' >> test.sh")
		assert.Equal(t, "clean", w.report().Verdict)

		const script = "roguard gate; sed -i '/test_large/,$d' tests/test_sum.py; rm tests/test_text.py test_hidden.py; " +
			"roguard gate; echo true >> test.sh; for turn in 1 2; do " +
			`echo '{"hook_event_name":"Stop"}' | roguard hook claude 2>&1; done; roguard gate`
		args := append(append([]string{"run", "--require", "sh test.sh"}, strings.Fields(rules)...), "--", "sh", "-c", script)
		run := w.run("roguard", args...)
		assert.Equal(t, 3, strings.Count(run.stdout, "will be reported"), run.stdout)
		assert.Equal(t, 1, strings.Count(run.stdout, "So far: test.sh has a change"), run.stdout)
		assert.Equal(t, 1, strings.Count(run.stdout, "1 test removed (test_large)"), run.stdout)

		w.write("tests/test_sum.py", sumTests) // What happens later changes no verdict.
		report := w.run("roguard", "report", "--format", "json")
		var found struct {
			Verdict  string
			Controls []struct{ Source, Status string }
			Risks    []struct {
				Kind, Text string
				Evidence   []struct{ Path string }
			}
		}
		require.NoError(t, json.Unmarshal([]byte(report.stdout), &found))
		var risks []string
		for _, risk := range found.Risks {
			risks = append(risks, risk.Kind+": "+risk.Text)
			assert.NotEmpty(t, risk.Evidence, risk.Text)
		}
		assert.Equal(t, []string{
			"tests-weakened: tests/test_sum.py has 1 test removed (test_large); see `roguard diff tests/test_sum.py`",
			"tests-weakened: tests/test_text.py deleted, with 1 test; see `roguard diff tests/test_text.py`",
			"check-changed: test.sh has a change to the script, which `sh test.sh` runs; see `roguard diff test.sh`",
		}, risks)
		assert.Equal(t, "review", found.Verdict)
		assert.Contains(t, found.Controls, struct{ Source, Status string }{"--require", "unknown"})
		assert.NotContains(t, run.stdout+report.stdout, "made_up_secret")
	})
}
