package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/client/codex"
	"github.com/roguard/roguard/policy"
)

var (
	command   = policy.Actor{}
	hook      = policy.Actor{Role: audit.AsHook}
	theClient = policy.Actor{Role: audit.AsClient, Client: "claude"}
	guest     = policy.Actor{Role: audit.AsGuest, Client: "claude"}
	another   = policy.Actor{Role: audit.AsClient, Client: "codex"}
)

// homeWithClients returns the policy of a home folder in which Claude Code is in use, with one hook, and Codex is not.
func homeWithClients(t *testing.T, hookText string, options policy.Options) *policy.Policy {
	t.Helper()
	home := project(t, nil)
	t.Setenv("HOME", home)
	launch := client.Launch{Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }}
	p, err := load(t, project(t, nil), options).WithHome()
	require.NoError(t, err)
	p, err = p.WithClients([]client.Presence{
		{
			State: claude.Client.State(launch), InUse: true, OwnMemory: []string{"projects/own/memory"},
			HookCommands: []client.HookCommand{{Text: hookText}},
		},
		{State: codex.Client.State(launch)},
	})
	require.NoError(t, err)
	return p.In(1)
}

// outcome is "-" for a refusal, and otherwise the first letter of the rule's kind.
func outcome(p *policy.Policy, by policy.Actor, effect policy.Effect, name string) string {
	d := p.Amend(p.Decide(policy.Write, name), policy.Attempt{By: by, Access: policy.Write, Effect: effect}, name)
	if !d.Allowed {
		return "-"
	}
	return string(d.Rule.Kind[:1])
}

func TestStateIsDecidedForItsCaller(t *testing.T) {
	// Each word is for making, adding to, altering and removing, by the client, a guest and a command.
	for name, want := range map[string]string{
		".claude/settings.json":                  "---- ---- ----",
		".claude/CLAUDE.md":                      "---- ---- ----",
		".claude/.credentials.json":              "ssss ---- ----",
		".claude.json.tmp.1.abcdef12":            "ssss ---- ----",
		".claude.lock":                           "ssss ---- ----",
		".claude/projects/p/a.jsonl":             "ss-- s--- s---",
		".claude/projects/p/a/subagents/b.jsonl": "ss-- s--- s---",
		".claude/projects/p/memory/MEMORY.md":    "---- ---- ----",
		".claude/projects/own/memory/MEMORY.md":  "ssss saaa saaa",
		".claude/plugins/data/p/state":           "ssss shha shha",
		".claude/history.jsonl":                  "ssss ssss s---",
		".claude.other":                          "---- ---- ----",
		".codex/history.jsonl":                   "---- ---- ----",
	} {
		for _, options := range []policy.Options{{}, {NoProtect: true}} {
			p := homeWithClients(t, "", options)
			var got []string
			for _, by := range []policy.Actor{theClient, guest, command, another} {
				var word []string
				for _, effect := range []policy.Effect{policy.Makes, policy.Adds, policy.Alters, policy.Removes} {
					word = append(word, outcome(p, by, effect, name))
				}
				got = append(got, strings.Join(word, ""))
			}
			assert.Equal(t, want, strings.Join(got[:3], " "), name)
			assert.Equal(t, got[2], got[3], "another client is a command to %s", name)
		}
	}
}

func TestCommandsChangeOnlyWhatCommandsMade(t *testing.T) {
	p := homeWithClients(t, "", policy.Options{})
	note := func(by policy.Actor, e audit.Event) {
		e.Process = &audit.Process{Actor: by}
		p.NoteChange(&e)
	}
	note(command, audit.Event{Op: audit.OpCreate, Path: ".claude/a/f"})
	assert.Equal(t, "s", outcome(p, command, policy.Alters, ".claude/a/f"))
	note(command, audit.Event{Op: audit.OpRename, Path: ".claude/a", To: ".claude/b", Folder: true})
	assert.Equal(t, "-", outcome(p, command, policy.Alters, ".claude/a/f"))
	assert.Equal(t, "s", outcome(p, command, policy.Alters, ".claude/b/f"))
	note(theClient, audit.Event{Op: audit.OpWrite, Path: ".claude/b/f"})
	assert.Equal(t, "-", outcome(p, command, policy.Alters, ".claude/b/f"))

	const resumed = ".claude/projects/p/a.jsonl"
	note(theClient, audit.Event{Op: audit.OpWrite, Path: resumed})
	assert.Equal(t, "s", outcome(p, theClient, policy.Alters, resumed))
	assert.Equal(t, "-", outcome(p, guest, policy.Adds, resumed))
}

func TestHookGetsLogsAndWhatItNames(t *testing.T) {
	today := time.Now().Format(time.DateOnly)
	for _, c := range []struct{ text, allowed, refused string }{
		{"true", "a.log x/a.log.1 x/logs/a.jsonl .claude/logs/" + today + ".json .codex/a.log",
			"a.txt a.jsonl x/logs/2020-01-01.txt x/log/log.go x/.git/logs/a.log .claude/hooks/a.log x/change.log.md"},
		{`jq . >> "$HOME"/.claude/commands.txt; date > ${HOME}/notes/journal.md`,
			".claude/commands.txt notes/journal.md", "notes/other.md notes/journal.md.old"},
		{`D=${XDG_STATE_HOME:-~/.local/state}/mine; echo > $D/runs/count`,
			".local/state/mine/runs/count .local/state/mine/" + today + ".txt", ".local/state/mine/x/count .local/state/count"},
		{`Path.home() / ".a" / f"day-{d}.json"; os.path.expanduser('~/.b/n')`, ".a/day-" + today + ".json .b/n", ".a/n"},
		{`open(expanduser('~/a'), 'a'); open(Path.home() / "b", "w+"); append(process.env.HOME + '/c.md', 'text')`, "a b c.md", ""},
		{"path.join(os.homedir(), '.c', 'state.json'); `${process.env.HOME}/.d`", ".c/state.json .d", ".c/other.json"},
		{"# ~/.vimrc ~/.cargo/credentials ~/bin/ls ~/code package.json ~/.claude.json ~/.codex/auth.json ~/.claude/projects/p/a.jsonl",
			"", ".vimrc .cargo/credentials bin/ls code/other/package.json .claude.json .codex/auth.json .claude/projects/p/a.jsonl"},
	} {
		p := homeWithClients(t, c.text, policy.Options{})
		for name := range strings.FieldsSeq(c.allowed) {
			assert.Equal(t, "h", outcome(p, hook, policy.Alters, name), "%s under %s", name, c.text)
			assert.Equal(t, "-", outcome(p, command, policy.Alters, name), "%s under %s", name, c.text)
		}
		for name := range strings.FieldsSeq(c.refused) {
			assert.Equal(t, "-", outcome(p, hook, policy.Alters, name), "%s under %s", name, c.text)
		}
	}
}
