package integration

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sandbox starts a command as the clients do: with names bound over, that need not exist.
const sandbox = `bwrap --dev-bind / / --ro-bind /dev/null "$PWD/.mcp.json" --ro-bind /dev/null "$PWD/.claude/settings.json" --tmpfs "$PWD/.codex" `

// A session is a shell under the guard that takes one command at a time.
type session struct {
	*process
	stdin io.WriteCloser
}

func (w *world) session(rules, wrapper string) *session {
	w.tb.Helper()
	return w.sessionOf("roguard", guarded(rules, "bash", "-c", "exec "+wrapper+" bash 2>&1")...)
}

func (w *world) sessionOf(name string, args ...string) *session {
	w.tb.Helper()
	cmd := w.command(name, args...)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.tb, err)
	return &session{w.start(cmd), stdin}
}

// ask returns what script prints.
func (s *session) ask(script string) string {
	s.tb.Helper()
	const end = "<end>\n"
	from := s.stdout.awaited
	_, err := fmt.Fprintf(s.stdin, "%s\nprintf %q\n", script, end)
	require.NoError(s.tb, err)
	s.stdout.await(s.tb, end)
	return s.stdout.String()[from : s.stdout.awaited-len(end)]
}

func (s *session) end() result {
	s.tb.Helper()
	require.NoError(s.tb, s.stdin.Close())
	return s.wait()
}

func TestPlaceholdersNeverReachTheTree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	tree := w.sh(listTree)
	for _, rules := range []string{"", "--allow src/auth", "--allow .", "--observe"} {
		s := w.session(rules, "")
		assert.Equal(t, ".claude\n.codex\n.mcp.json\nconfig\nsrc\n", s.ask(sandbox+"ls -A"), rules)
		assert.Equal(t, tree, w.sh(listTree), rules)
		assert.Equal(t, "again\n", s.ask(sandbox+"echo again; rm -f .mcp.json; rmdir .codex"), rules)
		s.end()
		assert.Equal(t, tree, w.sh(listTree), rules)
		f := w.report()
		assert.Equal(t, findings{Verdict: "clean", Controls: f.Controls, Changes: []change{}, Denials: []denial{}, Claims: []claim{}, Warnings: []string{}, Leftovers: []leftover{}}, f, rules)
	}
	w.sh(sandbox + "true; test -e .mcp.json")
}

func TestPlaceholdersTakeNoContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	tree := w.sh(listTree)
	for _, attempt := range []string{
		"echo x > .mcp.json", "probe truncate .mcp.json", "echo x > .codex/config.toml", "mkdir .claude/hooks", "echo x > src/a; mv src/a .mcp.json",
		`echo x | bwrap --dev-bind / / --file 0 "$PWD/.envrc" true`, "touch .bashrc",
	} {
		run := w.guard("--allow src", "trap 'rm -f src/a; find . -type f -size +0 | wc -l' EXIT;"+sandbox+"true; chmod u+w .mcp.json;"+attempt)
		assert.Regexp(t, "[Rr]ead-only file system", run.stderr, attempt)
		assert.Equal(t, "2\n", run.stdout, attempt)
		assert.Equal(t, "blocked", w.report().Verdict, attempt)
		assert.Equal(t, tree, w.sh(listTree), attempt)
	}
}

func TestAllowedPlaceholderBecomesRealWithContent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	run := w.guard("--allow . --no-protect", sandbox+"true; chmod u+w .mcp.json; exec 3<.mcp.json; echo one >> .mcp.json; echo two > .claude/notes; cat - <&3; ls .claude")
	assert.Equal(t, "one\nnotes\nsettings.json\n", run.stdout, run.stderr)
	assert.Equal(t, "one\ntwo\n", w.sh("cat .mcp.json .claude/*; ! test -e .codex"))
	assert.Equal(t, []change{{".claude", "created", ""}, {".claude/notes", "created", ""}, {".mcp.json", "created", ""}}, w.report().Changes)
}

func TestSandboxBindsOutlastEditsFromOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	const login = "src/auth/login.py"
	s := w.session("--allow . --no-protect", `bwrap --dev-bind / / --ro-bind "$PWD/`+login+`" "$PWD/`+login+`" --ro-bind "$PWD/config" "$PWD/config" --tmpfs "$PWD/.codex" --remount-ro "$PWD/.codex"`)
	require.Empty(t, s.ask("echo x > src/auth/free"))
	for _, edit := range []string{
		"echo more >> $f", "chmod 600 $f", "echo replaced > new; mv new $f", "sed -i s/replaced/again/ $f; touch config/new", "mkdir .codex",
	} {
		w.sh("f=" + login + "; " + edit + "; touch marker")
		s.await("ls marker", "marker\n")
		s.await("cat "+login, w.read(login))
		for _, name := range []string{login, protected, ".codex/x"} {
			assert.Contains(t, s.ask("echo x >> "+name), "Read-only file system", "%s after %s", name, edit)
		}
		require.Empty(t, s.ask("rm marker"))
	}
	s.end()
}
