package integration

import "testing"

func TestToolsNode(t *testing.T) {
	workdays(t, map[string]workday{
		"npm": {
			project:   "node",
			authoring: "npm install --package-lock-only",
			chores: []chore{
				{script: "npm ci; npm install", prints: `added 1 package(?s:.*)up to date`},
				{script: "npm test", prints: `pass 1\n`},
				{
					script: "npm install --save-exact is-number@7.0.0; git commit -am add", also: "--allow package.json",
					prints: `added 1 package(?s:.*)2 files changed`,
				},
			},
		},
	})
}
