package claude

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

// setupOf takes the settings of a project whose name a glob would misread.
func setupOf(content string) client.Setup {
	return controls{}.Setup([]client.File{
		{Name: "index.json", Content: []byte(`{"dir": "/p[1]", "home": "/home", "sources": [{"file": "s", "origin": "s.json", "root": "/p[1]"}]}`)},
		{Name: "s", Content: []byte(content)},
	})
}

func denying(rules ...string) client.Setup {
	var s settings
	s.Permissions.Deny, s.Permissions.AddedFolders = rules, []string{"../added", "lib"}
	return setupOf(string(encode(s)))
}

// Each row is what the real client did with a Write to that path.
func TestPathRulesMeanWhatTheClientMeans(t *testing.T) {
	for _, c := range []struct{ rules, refused, written string }{
		{"config/**", "config/n sub/config/n CONFIG/n", "configs/n"},
		{"*.pem", "a.pem sub/a.pem", ""},
		{"bare", "bare/n sub/bare/n /added/sub/bare", "/elsewhere/bare"},
		{"trail/", "trail/n sub/trail/n", ""},
		{"./dot/**", "dot/n sub/dot/n", ""},
		{"./dotf", "dotf sub/dotf", ""},
		{"/slash/**", "slash/n", "sub/slash/n /added/slash/n"},
		{"//p[1]/abs/**", "abs/n", ""},
		{"two/seg/**", "two/seg/n /added/two/seg/n", "sub/two/seg/n lib/two/seg/n /added/sub/two/seg/n"},
		{"star/*", "star/n star/d/n", "sub/star/n"},
		{"{br1,br2}/**", "", "br1/n"},
		{"neg/* !neg/keep", "neg/a", "neg/keep"},
	} {
		var rules []string
		for rule := range strings.FieldsSeq(c.rules) {
			rules = append(rules, "Edit("+rule+")")
		}
		controls := denying(rules...).Controls
		require.Len(t, controls, 1)
		for file := range strings.FieldsSeq(c.refused + " " + c.written) {
			want := slices.Contains(strings.Fields(c.refused), file)
			if file[0] != '/' {
				file = "/p[1]/" + file
			}
			assert.Equal(t, want, controls[0].Writes.Covers(file), "%s on %s", c.rules, file)
		}
	}
}

// Likewise, with a Bash call.
func TestCommandRulesMeanWhatTheClientMeans(t *testing.T) {
	for _, c := range []struct{ rule, refused, run string }{
		{"ls:*", "/bin/ls", "lsattr -V"},
		{"git commit:*", "git commit -am x", "git -C . commit -m x"},
		{"rm *", "rm", "rmdir a"},
		{"npm run test", "npm run test", "npm run test x"},
		{"touch a*b", "touch a 1 b", "touch a b c"},
	} {
		forbids := denying("Bash(" + c.rule + ")").Controls[0].Runs
		assert.True(t, forbids(strings.Fields(c.refused)), "%s on %s", c.rule, c.refused)
		assert.False(t, forbids(strings.Fields(c.run)), "%s on %s", c.rule, c.run)
	}
	assert.False(t, denying("Bash(bash:*)").Controls[0].Runs([]string{"/bin/bash", "-c", "eval 'ls' && pwd -P >| f"}), "the client's own shell")
}

func TestARuleWithoutArgumentTakesOnlyThatToolAway(t *testing.T) {
	for rule, c := range map[string]struct{ gone, left string }{
		"Edit": {"Edit", "Write"}, "Task": {"Agent", "Bash"}, "Bash(*)": {"Bash", "Read"},
		"mcp__a": {"mcp__a__x", "mcp__ab__x"}, "mcp__a__*": {"mcp__a__x", "mcp__b__x"},
	} {
		control := denying(rule).Controls[0]
		assert.True(t, control.Calls(&client.Call{Tool: c.gone}), rule)
		assert.False(t, control.Calls(&client.Call{Tool: c.left}), rule)
		assert.Nil(t, control.Writes, rule)
	}
}

func TestRulesThatTheLogCannotJudge(t *testing.T) {
	for _, rule := range []string{"WebFetch(domain:example.com)", "Bash(curl * | sh)", "Bash(run_in_background:true)", "Edit(../x)"} {
		assert.NotEmpty(t, denying(rule).Controls[0].Doubt, rule)
	}
}

func TestRulesThatProtectNothing(t *testing.T) {
	for rule, fix := range map[string]string{
		"Write(a/**)": "write Edit(a/**)", "Grep(a)": "write Read(a)", "bash(rm:*)": "the tool's name is Bash", "Edit(a": "write TOOL or TOOL(PATTERN)",
		"Bash(rm *.log:*)": "write Bash(rm *.log*)", "Bash(git push :*)": "write Bash(git push:*)",
	} {
		setup := denying(rule)
		assert.Empty(t, setup.Controls, rule)
		require.Len(t, setup.Warnings, 1, rule)
		assert.Contains(t, setup.Warnings[0], rule+" in s.json protects nothing: ")
		assert.Contains(t, setup.Warnings[0], fix)
	}
}

func TestWhichCallsAHookSees(t *testing.T) {
	for _, c := range []struct {
		matcher, more, sees string
		onEdits, useless    bool
	}{
		{"", "", "Bash Edit NotebookEdit mcp__a__x", true, false},
		{"Edit|Write", "", "Edit", true, false},
		{".*Edit", "", "Edit NotebookEdit", true, false},
		{"Bash, Read", "", "Bash", false, false},
		{"mcp__a__.*", "", "mcp__a__x", false, false},
		{"*", `"if": "Bash(git *)",`, "Bash", false, false},
		{"mcp__a", "", "", false, true},
		{"edit", "", "", false, true},
		{"Bash(rm:*)", "", "", false, true},
	} {
		setup := setupOf(`{"hooks": {"PreToolUse": [{"matcher": "` + c.matcher + `", "hooks": [{` + c.more + `"command": "check"}]}]}}`)
		hook := setup.Controls[0].Hook
		seen := slices.DeleteFunc(strings.Fields("Bash Edit NotebookEdit mcp__a__x"), func(tool string) bool { return !hook.Sees(&client.Call{Tool: tool}) })
		assert.Equal(t, c.sees, strings.Join(seen, " "), c.matcher)
		assert.Equal(t, c.onEdits, hook.OnEdits, c.matcher)
		assert.Equal(t, c.useless, setup.Warnings != nil, c.matcher)
	}
}

func TestHookEntries(t *testing.T) {
	controls := setupOf(`{"hooks": {"Stop": [{"hooks": [
		{"command": "sh", "args": ["a.sh"], "statusMessage": "Testing"}, {"command": "notify", "async": true}, {"type": "prompt"}, {"command": "sh a.sh"}]}]}}`).Controls
	require.Len(t, controls, 3)
	assert.Equal(t, &client.HookSpec{Stage: client.AtStop, Command: "sh a.sh", Label: "Testing"}, controls[0].Hook)
	assert.Equal(t, client.OtherStage, controls[1].Hook.Stage)
	assert.Equal(t, "Stop: prompt", controls[2].Text)
}

func TestSandbox(t *testing.T) {
	assert.Empty(t, setupOf(`{"sandbox": {"enabled": false}}`).Controls)
	sandbox := setupOf(`{"permissions": {"deny": ["Edit(//p/config/**)", "Edit(//p/*.pem)"]},
		"sandbox": {"enabled": true, "excludedCommands": ["docker *"], "filesystem": {"denyWrite": ["/p/docs", "~/notes"]}}}`).Controls[2]
	for path, want := range map[string]bool{
		"/p/config/a": true, "/p/docs/a": true, "/home/notes": true, "/p/a.pem": false, "/added/a": false,
	} {
		assert.Equal(t, want, sandbox.Writes.Covers(path), path)
	}
	assert.True(t, sandbox.Binds(&client.Call{Sandboxed: true, Command: "make"}))
	assert.False(t, sandbox.Binds(&client.Call{Sandboxed: true, Command: "docker ps"}))
	assert.False(t, sandbox.Binds(&client.Call{Command: "make"}))
}
