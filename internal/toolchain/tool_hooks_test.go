package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestHuskyIsFoundInAnInstallScriptThatImportsIt(t *testing.T) {
	below := func(parent *audit.Process, command string) *audit.Process {
		argv := strings.Fields(command)
		return &audit.Process{Exe: "/usr/bin/" + argv[0], Argv: argv, Parent: parent}
	}
	precedes := func(manager *audit.Process, git string) bool {
		script := below(below(manager, "sh -c setup"), "node node_modules/.bin/setup")
		return PrecedesHookInstall(&audit.Event{Op: audit.OpRead, Path: ".git/config", Process: below(script, git)})
	}
	for command, want := range map[string]bool{
		"node /usr/lib/npm/bin/npm-cli.js ci":   true,
		"pnpm --silent i":                       true,
		"bun add left-pad":                      true,
		"node /opt/yarn.js":                     true,
		"node /opt/yarn.js --frozen-lockfile":   true,
		"node /opt/yarn.js test":                false,
		"pnpm info":                             false,
		"bun setup.ts":                          false,
		"node /opt/agent.js -p run npm install": false,
		"timeout npm install":                   false,
	} {
		assert.Equal(t, want, precedes(below(nil, command), "git rev-parse"), command)
	}
	// npm replaces its command line with a title.
	npm := &audit.Process{Exe: "/usr/bin/node", Argv: []string{"npm install"}}
	assert.True(t, precedes(npm, "git rev-parse"))
	assert.False(t, precedes(npm, "git rev-parse HEAD"), "a build may ask for its version")
}
