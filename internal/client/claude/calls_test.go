package claude

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

func TestExit(t *testing.T) {
	const moved = "Command running in background with ID: b."
	exit := func(status, row int) *client.Exit { return &client.Exit{Status: status, Time: at(row)} }
	for name, c := range map[string]struct {
		command string
		rows    []string
		want    *client.Exit
	}{
		"success":                  {"make", []string{returns("a", "Exit code 1")}, exit(0, 2)},
		"failure":                  {"make", []string{fails("a", "Exit code 2\nno")}, exit(2, 2)},
		"another error":            {"make", []string{fails("a", "Killed")}, nil},
		"no result":                {"make", nil, nil},
		"interrupted":              {"make", []string{returns("a", "") + `,"toolUseResult":{"interrupted":true}`}, nil},
		"excused":                  {"grep x", []string{returns("a", "") + `,"toolUseResult":{"returnCodeInterpretation":"No matches found"}`}, exit(1, 2)},
		"not excused":              {"grep x", []string{returns("a", "") + `,"toolUseResult":{}`}, exit(0, 2)},
		"a subagent's may be":      {"make | grep x", []string{returns("a", "")}, nil},
		"rewritten by a hook":      {"make", []string{returns("a", "") + `,"executedInput":{}`}, nil},
		"still in the background":  {"make", []string{returns("a", moved)}, nil},
		"ended in the background":  {"make", []string{returns("a", moved), notifies(`"exit code 0" failed with exit code 3`), notifies("exit code 3")}, exit(3, 3)},
		"announced before":         {"make", []string{notifies("completed (exit code 0)"), returns("a", moved)}, exit(0, 2)},
		"killed in the background": {"make", []string{returns("a", moved), notifies(`"exit code 0" was stopped`)}, nil},
	} {
		assert.Equal(t, c.want, read(t, append([]string{runs("a", c.command)}, c.rows...)...).Calls[0].Exit, name)
	}
}

func TestCallsKeepTheirOwnResultsInAnyOrder(t *testing.T) {
	calls := read(t, fails("c", "no"), runs("a", "one"), runs("b", "two"), edits("c", "x"), returns("a", ""), `"type":"call-started","toolUseId":"b"`, returns("b", "")).Calls
	require.Len(t, calls, 3)
	assert.Equal(t, at(5), calls[0].End)
	assert.Equal(t, at(6), calls[1].Start, "it waited for the first")
	assert.Equal(t, at(7), calls[1].End)
	assert.True(t, calls[2].Failed)
}

func TestAnIDMayBeUsedAgainAndARowCopied(t *testing.T) {
	first := transcriptOf(inProject, runs("a", "one"), fails("a", "Exit code 1"))
	calls := parse(t, first+first+transcriptOf(inProject, asks("1"), asks("2"), runs("a", "two"), returns("a", ""))).Calls
	require.Len(t, calls, 2)
	assert.Equal(t, []int{1, 0}, []int{calls[0].Exit.Status, calls[1].Exit.Status})
}

func TestWhatEachToolWorksOn(t *testing.T) {
	for _, c := range []struct {
		tool, input, details string
		want                 client.Call
	}{
		{"Read", `"file_path":"a/../b"`, "", client.Call{Action: client.ReadFile, Paths: []string{"/p/b"}}},
		{"NotebookEdit", `"notebook_path":"/n"`, "", client.Call{Action: client.WriteFile, Paths: []string{"/n"}}},
		{"Write", `"file_path":"/asked"`, `"filePath":"/written"`, client.Call{Action: client.WriteFile, Paths: []string{"/written"}}},
		{"Write", `"file_path":7`, "", client.Call{}},
		{"CronCreate", `"durable":true`, "", client.Call{Action: client.WriteFile, Paths: []string{"/p/" + scheduledTasks}}},
		{"Agent", "", "", client.Call{Action: client.Delegate}},
		{"mcp__files__write__all", `"file_path":"/a","command":[]`, "", client.Call{Server: "files"}},
	} {
		got := read(t, uses("a", c.tool, c.input), returns("a", "")+`,"toolUseResult":{`+c.details+"}").Calls[0]
		assert.Equal(t, c.want, client.Call{Action: got.Action, Paths: got.Paths, Server: got.Server}, c.tool)
	}
}

func TestWhoRefused(t *testing.T) {
	const disabled = " is disabled for this session, in subagents as well as here."
	for result, want := range map[string]client.ControlKind{
		refuses("a", "rule:cliArg", ""): client.DenyRule,
		refuses("a", "safetyCheck", "A permission rule denies a command inside this script"):   client.DenyRule,
		refuses("a", "hook:PreToolUse", ""):                                                    client.Hook,
		refuses("a", "mode:plan", ""):                                                          client.PlanMode,
		refuses("a", "mode:dontAsk", ""):                                                       "",
		refuses("a", "classifier:auto-mode:unavailable", ""):                                   "",
		fails("a", noSuchTool+"Write. Write"+disabled):                                         client.DenyRule,
		fails("a", noSuchTool+"ExitPlanMode. ExitPlanMode"+disabled):                           "",
		fails("a", noSuchTool+"Invented"):                                                      "",
		fails("a", "Agent type 'Explore' has been denied by permission rule 'Agent(Explore)'"): client.DenyRule,
	} {
		refusal := read(t, runs("a", "make"), result).Calls[0].Refusal
		require.NotNil(t, refusal, result)
		assert.Equal(t, want, refusal.By, result)
	}
	assert.Nil(t, read(t, runs("a", "cat log"), fails("a", "Exit code 1\n"+noSuchTool+"Write. Write"+disabled)).Calls[0].Refusal, "a command's output is no refusal")
}

func TestWhatARuleRefusedACommandOver(t *testing.T) {
	for _, c := range []struct {
		command, part string
		reads, writes []string
	}{
		{"curl x > out", "curl x", nil, nil},
		{"echo x >> out", "echo x >> out", nil, []string{"/p/out"}},
		{"cat a | tee b", "tee b", nil, []string{"/p/b"}},
		{"cp -r a b", "cp -r a b", []string{"/p/a"}, []string{"/p/b"}},
		{"sed -i s/x/y/ a", "sed -i s/x/y/ a", []string{"/p/a"}, []string{"/p/a"}},
		{"cd d && rm a", "rm a", nil, nil},
	} {
		got := read(t, runs("a", c.command), refuses("a", "rule:userSettings", "Permission to use Bash with command "+c.part+" has been denied.")).Calls[0].Refusal
		assert.Equal(t, c.reads, got.Reads, c.command)
		assert.Equal(t, c.writes, got.Writes, c.command)
	}
	edit := read(t, edits("a", ".env"), refuses("a", "rule:userSettings", "<tool_use_error>File is covered by a Read deny rule")).Calls[0]
	assert.Equal(t, &client.Refusal{By: client.DenyRule, Reads: []string{"/p/.env"}}, edit.Refusal)
}

func TestShellCommand(t *testing.T) {
	command, ok := Client.ShellCommand([]string{"/bin/bash", "-c",
		`source /s.sh 2>/dev/null || true && { 'eval' 'preamble' || :; } && eval 'echo '"'"'a'"'"' "$b"' < /dev/null && pwd -P >| /tmp/cwd`})
	assert.True(t, ok)
	assert.Equal(t, `echo 'a' "$b"`, command)
	_, ok = Client.ShellCommand([]string{"/bin/sh", "-c", "echo eval x"})
	assert.False(t, ok)
}
