package integration

import "testing"

func TestToolsQuickCoverage(t *testing.T) {
	workdays(t, map[string]workday{
		"pytest": {
			project: "python-coverage",
			chores:  []chore{{script: "python3 -m pytest -q --cov=src", prints: `(?s)double\.py +2 +0 +100%.*1 passed`}},
		},
	})
}
