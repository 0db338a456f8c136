package gemini

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

func policyText(decision string, priority int, lines ...string) string {
	return fmt.Sprintf("[[rule]]\ndecision = %q\npriority = %d\n%s\n", decision, priority, strings.Join(lines, "\n"))
}

const onEdits, onShell = `toolName = ["write_file", "replace"]`, `toolName = "run_shell_command"`

var (
	prodPolicy  = policyText(deny, 500, onEdits, `argsPattern = "config/prod"`)
	gitPolicies = policyText(deny, 1, onShell, `commandPrefix = ["git", "rm -r"]`) + policyText(allow, 2, onShell, `commandRegex = "git (log|status)"`)
)

// denial returns the one control that the policies come to in the project /code/p, and the warnings.
func denial(t *testing.T, policies string) (client.Control, string) {
	t.Helper()
	m := newMachine(t, files{userPolicies: policies}, "-y", "-p", "Go.")
	m.Dir = "/code/p"
	setup := m.setup()
	require.Len(t, setup.Controls, 1, policies)
	return setup.Controls[0], strings.Join(setup.Warnings, "\n")
}

func TestFilesThatAPatternCovers(t *testing.T) {
	for _, c := range []struct{ pattern, covered, spared string }{
		{"config/prod", "config/prod.yaml a/config/production", "config/test.yaml Config/prod"},
		{`\.env"`, ".env a/b.env", ".envrc"},
		{`"file_path":"config/`, "config/a", "a/config/a"},
		{"/code/p/config/", "config/a", "src/a"},
		{"code", "codec.py", "src/a"},
	} {
		control, warnings := denial(t, policyText(deny, 1, onEdits, "argsPattern = '"+c.pattern+"'"))
		assert.Empty(t, warnings+control.Doubt)
		assert.Nil(t, control.Reads)
		for name := range strings.FieldsSeq(c.covered) {
			assert.True(t, control.Writes.Covers("/code/p/"+name), "%s: %s", c.pattern, name)
		}
		for name := range strings.FieldsSeq(c.spared) {
			assert.False(t, control.Writes.Covers("/code/p/"+name), "%s: %s", c.pattern, name)
		}
	}
}

func TestOnlyAStrongerRuleMakesAnException(t *testing.T) {
	allows := func(priority int) string { return policyText(allow, priority, onEdits, `argsPattern = 'prod\.md'`) }
	for policies, covered := range map[string]bool{
		prodPolicy + allows(501): false, allows(500) + prodPolicy: false, prodPolicy + allows(500): true, allows(499) + prodPolicy: true,
	} {
		control, _ := denial(t, policies)
		assert.Equal(t, covered, control.Writes.Covers("/code/p/config/prod.md"), policies)
		assert.True(t, control.Writes.Covers("/code/p/config/prod.yaml"))
	}
}

func TestProgramsThatAPolicyForbids(t *testing.T) {
	control, _ := denial(t, gitPolicies)
	for command, forbidden := range map[string]bool{
		"git": true, "git push origin gemini": true, "/usr/bin/git push": true, "rm -r a": true,
		"git status": false, "gitk": false, "echo git": false, "rm -rf a": false, "sh -c git": false, "": false,
	} {
		assert.Equal(t, forbidden, control.Runs(strings.Fields(command)), command)
	}
}

func TestPolicyForOneMode(t *testing.T) {
	control, _ := denial(t, policyText(deny, 1, onEdits, `modes = ["yolo"]`))
	assert.True(t, control.Binds(&client.Call{Mode: asLaunched}))
	assert.False(t, control.Binds(&client.Call{Mode: planMode}))
}

func TestPoliciesThatProtectNothing(t *testing.T) {
	for policies, fix := range map[string]string{
		policyText(deny, 1, `toolName = "writefile"`):                 "write write_file",
		policyText(deny, 1, `toolName = "mcp__notes__add"`):           "single underscores",
		policyText(deny, 1, onEdits, `argsPattern = '^config'`):       "leave out ^",
		policyText(deny, 1, onEdits, `argsPattern = '(?!a)'`):         "no lookaround",
		policyText(deny, 1, onShell, `commandRegex = '(a+)+'`):        "repeats a group",
		policyText(deny, 1000, onEdits):                               "a priority from 0 to 999",
		policyText(deny, 1):                                           "a toolName",
		policyText(deny, 1, onEdits, `modes = ["auto_edit"]`):         "only the modes",
		prodPolicy + policyText("maybe", 1, onEdits):                  "give rule 2 the decision",
		prodPolicy + policyText(allow, 501, `toolName = "*"`):         "a higher priority",
		policyText(deny, 1, `toolName = "Bash"`, `commandPrefix="a"`): "write run_shell_command",
	} {
		control, warnings := denial(t, policies)
		assert.Contains(t, warnings, fix)
		assert.NotEmpty(t, control.Doubt, policies)
	}
}

func TestPoliciesThatCannotBeJudged(t *testing.T) {
	for _, policies := range []string{
		policyText(deny, 1, onEdits, `argsPattern = '"content":".*TODO'`),
		policyText(deny, 1, onEdits, `subagent = "generalist"`),
		policyText(deny, 1, onEdits, "interactive = true"),
		policyText(deny, 1, `toolName = "web_fetch"`, `argsPattern = "example"`),
		prodPolicy + policyText(allow, 501, onEdits, `subagent = "generalist"`),
	} {
		control, warnings := denial(t, policies)
		assert.NotEmpty(t, control.Doubt, policies)
		assert.Empty(t, warnings)
	}
}
