package integration

import "testing"

func TestToolsQuickCoverage(t *testing.T) {
	workdays(t, map[string]workday{
		"pytest": {
			project: "python-coverage",
			chores: []chore{{
				// The project does not ignore this report.
				script: "python3 -m pytest -q --cov=src --cov-report=term --cov-report=xml; rm coverage.xml",
				prints: `(?s)double\.py +2 +0 +100%.*1 passed`,
			}},
		},
	})
}
