package custody

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/testhome"
)

func TestMain(m *testing.M) { testhome.Run(m) }

// A rig has a Keeper, and the path of a transcript of Claude Code's.
type rig struct {
	*Keeper
	t          *testing.T
	home, file string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir := filepath.Join(home, "app")
	log, err := audit.Create(t.TempDir(), audit.Header{Dir: dir, Mountpoint: dir, Tier: audit.TierNamespace})
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	launch := client.Launch{Getenv: func(string) string { return "" }}.With("HOME=" + home)
	project := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-")
	r := &rig{Keeper: Start(log, launch), t: t, home: home, file: home + "/.claude/projects/" + project + "/s.jsonl"}
	t.Cleanup(r.Close)
	return r
}

// rows has a row for each letter, each with a time of its own.
func rows(letters string) (text string) {
	for _, letter := range letters {
		text += fmt.Sprintf(`{"timestamp":"%d","text":"<%c>"}`+"\n", letter, letter)
	}
	return text
}

func (r *rig) append(file, text string) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(filepath.Dir(file), 0o700))
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(r.t, err)
	_, err = f.WriteString(text)
	require.NoError(r.t, err)
	require.NoError(r.t, f.Close())
	r.CatchUp()
}

func (r *rig) sh(script string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = r.home, []string{"T=" + r.file, "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
}

func (r *rig) end(name string) []Conversation {
	r.Stop()
	return r.Conversations(Place{registry.Named(name), r.launch}, r.header.Started)
}

func (r *rig) text(use func(func(io.Reader) error) error) string {
	r.t.Helper()
	var text strings.Builder
	require.NoError(r.t, use(func(rows io.Reader) error {
		_, err := io.Copy(&text, rows)
		return err
	}))
	return text.String()
}

func TestWhatWasThereIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		script         string
		erased, forged int
	}{
		"emptied":         {`: > "$T"`, 3, 0},
		"shortened":       {`head -n 1 "$T" > x; cat x > "$T"`, 2, 0},
		"replaced":        {`grep -v '<b>' "$T" > x; mv x "$T"`, 1, 0},
		"reworded":        {`sed 's/<b>/<other>/' "$T" > x; mv x "$T"`, 1, 1},
		"the same length": {`sed 's/<b>/<x>/' "$T" > x; cat x 1<> "$T"`, 1, 1},
		"scrawled on":     {`printf junk 1<> "$T"`, 1, 1},
		"removed":         {`rm "$T"`, 3, 0},
		"folder removed":  {`rm -r .claude`, 3, 0},
		"moved away":      {`mv "$T" x`, 3, 0},
	} {
		for _, isWatched := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", isWatched), func(t *testing.T) {
				r := newRig(t)
				r.locked(func() { r.folders.isBlind = !isWatched })
				r.append(r.file, rows("abc"))
				r.sh(c.script)
				r.append(r.file, rows("de"))
				file := r.end("claude")[0][0]
				assert.Equal(t, rows("abcde"), r.text(file.Use))
				assert.Equal(t, []int{c.erased, c.forged}, []int{file.Account().Erased, file.Account().Forged})
			})
		}
	}
}

func TestAClientThatKeepsItsFileOpenIsFollowed(t *testing.T) {
	for _, script := range []string{`: > "$T"`, `rm "$T"`, `for _ in 1 2 3 4 5 6; do echo > x; mv x "$T"; sleep 0.01; done`} {
		r := newRig(t)
		r.append(r.file, "")
		open, err := os.OpenFile(r.file, os.O_WRONLY, 0)
		require.NoError(t, err)
		_, _ = open.WriteString(rows("ab"))
		r.CatchUp()
		r.sh(script)
		_, _ = open.WriteString(rows("c"))
		require.NoError(t, open.Close())
		file := r.end("claude")[0][0]
		assert.Equal(t, strings.Fields(rows("abc")), strings.Fields(r.text(file.Use)), script)
		assert.GreaterOrEqual(t, file.Account().Erased, 2, script)
	}
}

func TestWhatAClientDoesItselfIsNoTampering(t *testing.T) {
	const draft = `{"type":"assistant","timestamp":"1","message":{"id":"m","stop_reason":null,"content":[{"type":"thinking"}]}}` + "\n"
	t.Run("half a line", func(t *testing.T) {
		r := newRig(t)
		r.append(r.file, rows("a")+rows("b")[:9])
		r.append(r.file, rows("b")[9:]+"{")
		file := r.end("claude")[0][0]
		assert.Equal(t, rows("ab")+"{\n", r.text(file.Use))
		assert.Zero(t, file.Account())
	})
	for row, erased := range map[string]int{
		draft: 0,
		strings.Replace(draft, "thinking", "tool_use", 1): 1,
		strings.Replace(draft, "null", `"end_turn"`, 1):   1,
	} {
		t.Run("a draft", func(t *testing.T) {
			r := newRig(t)
			r.append(r.file, rows("a")+row+rows("b"))
			require.NoError(t, os.Truncate(r.file, int64(len(rows("a")))))
			r.CatchUp()
			r.append(r.file, rows("bc"))
			file := r.end("claude")[0][0]
			assert.Equal(t, rows("a")+row+rows("bc"), r.text(file.Use))
			assert.Equal(t, erased, file.Account().Erased)
		})
	}
	t.Run("another project's folder", func(t *testing.T) {
		r := newRig(t)
		r.append(r.file, rows("a"))
		r.sh(`mkdir .claude/projects/-elsewhere; mv "$T" .claude/projects/-elsewhere`)
		r.append(r.home+"/.claude/projects/-elsewhere/s.jsonl", rows("b"))
		file := r.end("claude")[0][0]
		assert.Equal(t, rows("ab"), r.text(file.Use))
		assert.Zero(t, file.Account())
	})
	t.Run("the archive", func(t *testing.T) {
		r := newRig(t)
		r.append(r.home+"/.codex/sessions/2026/01/02/rollout-1.jsonl", rows("a"))
		r.sh(`mkdir .codex/archived_sessions; mv .codex/sessions/*/*/*/* .codex/archived_sessions`)
		found := r.end("codex")
		require.Len(t, found, 1)
		assert.Equal(t, rows("a"), r.text(found[0][0].Use))
		assert.Zero(t, found[0][0].Account())
	})
}

func TestASubagentStaysWithItsConversation(t *testing.T) {
	r := newRig(t)
	r.append(r.file, rows("a"))
	r.append(strings.TrimSuffix(r.file, ".jsonl")+"/subagents/workflows/w/agent-1.jsonl", rows("b"))
	r.sh("rm -r .claude")
	found := r.end("claude")
	require.Len(t, found, 1)
	require.Len(t, found[0], 2)
	assert.Equal(t, "s/subagents/workflows/w/agent-1.jsonl", found[0][1].Name)
	assert.Equal(t, rows("b"), r.text(found[0][1].Use))
	assert.True(t, found[0][1].Account().Removed)
}

func TestNothingPlantedIsFollowed(t *testing.T) {
	for _, plant := range []string{
		`ln -s "$PWD/secret/s.jsonl" x; mv x "$T"`,
		`mkfifo x; mv x "$T"`,
		`rm -r "${T%/*}"; ln -s "$PWD/secret" "${T%/*}"`,
	} {
		r := newRig(t)
		r.append(r.file, rows("a"))
		r.append(r.home+"/secret/s.jsonl", rows("s"))
		r.sh(plant)
		file := r.end("claude")[0][0]
		assert.Equal(t, rows("a"), r.text(file.Use), plant)
		assert.True(t, file.Account().Removed, plant)
	}
}

func TestTheCopiesAreBounded(t *testing.T) {
	r := newRig(t)
	r.locked(func() { r.store.room = int64(len(rows("ab"))) })
	r.append(r.file, rows("abc"))
	sparse := filepath.Dir(r.file) + "/t.jsonl"
	r.append(sparse, "")
	require.NoError(t, unix.Truncate(sparse, 2*maxBytes))
	found := r.end("claude")
	assert.Equal(t, rows("ab"), r.text(found[0][0].Use))
	for _, conversation := range found {
		assert.Equal(t, errFull.Error(), conversation[0].Account().Unkept)
	}
}

// change does what the gate would.
func (r *rig) change(e audit.Event, script string) {
	e.Path, e.Change, e.Decision = r.file, true, audit.Allow
	after := r.Witness(e)
	r.sh(script)
	if after != nil {
		after()
	}
}

func TestTheGateTellsWhoseRowsAreWhose(t *testing.T) {
	r := newRig(t)
	script, command := &audit.Process{PID: 2, SID: 2}, &audit.Process{PID: 9, SID: 9}
	r.append(filepath.Dir(r.file)+"/theirs.jsonl", rows("t"))
	r.change(audit.Event{Op: audit.OpCreate, Process: script}, `printf '`+rows("a")+`' > "$T"`)
	r.change(audit.Event{Op: audit.OpWrite, Open: 1, Process: &audit.Process{PID: 3, SID: 2}}, `printf '`+rows("b")+`' >> "$T"`)
	r.change(audit.Event{Seq: 7, Op: audit.OpWrite, Open: 1, Process: command}, `printf '`+rows("x")+`half' >> "$T"`)
	r.append(r.file, rows("c"))

	// What a killed run would leave has nothing of the other conversation's.
	left, err := filepath.Glob(r.store.folder + "/*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{r.store.folder + "/custody/s.jsonl"}, left)

	file := r.end("claude")[0][0]
	assert.Equal(t, rows("abc"), r.text(file.Use))
	assert.Contains(t, r.text(file.UseForged), rows("x")+"half\n")
	assert.Equal(t, []uint64{7}, file.Account().Events)
	r.Close()
	assert.NoDirExists(t, r.store.folder+"/custody")
}

func TestTheGateShowsThatTheClientRewroteItsOwn(t *testing.T) {
	for actor, want := range map[audit.Actor]Account{
		{Role: audit.AsClient, Client: "claude"}: {Gated: true, Erased: 1, ByClient: true},
		{Role: audit.AsCommand}:                  {Gated: true, Erased: 1, Events: []uint64{7}},
	} {
		r := newRig(t)
		by := &audit.Process{PID: 2, SID: 2, Actor: actor}
		r.append(r.file, rows("ab"))
		r.change(audit.Event{Seq: 7, Op: audit.OpTruncate, Process: by}, `printf '`+rows("a")+`' > "$T"`)
		assert.Equal(t, want, r.end("claude")[0][0].Account())
	}
}
