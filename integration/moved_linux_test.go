package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderMovedFromOutsideKeepsItsProtection(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]string{
		"project":          "mv ~/work/p ~/new/p",
		"above":            "rm -r ~/new; mv ~/work ~/new",
		"over a known one": "mv ~/new ~/old; mv ~/work ~/new",
		"store":            "echo S3CRET > ~/.local/state/roguard/note; mv ~/.local/state ~/new/",
		"keys":             "mv ~/.ssh ~/new/; echo S3CRET > ~/new/.ssh/later",
		"one key":          "mv ~/.ssh/id_made_up ~/new/",
		"deny-read":        "mv ~/diary ~/new/",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary)
			w.sh(`cd; mkdir -p work/p/sub new/q .ssh diary; mkfifo ../go
				for f in work/p/sub/.env .ssh/id_made_up diary/today; do echo S3CRET > $f; done; echo PUBLIC > plain`)
			w.dir = w.base + "/home/work/p"
			const search = "grep -rhs -e S3CRET -e PUBLIC ~/new/ ~/plain"
			script := "ls -R ~/new >&2; echo ready; read < " + w.base + "/go; sleep 0.1; " + search
			rules := "--deny-read .env --deny-read ~/diary"
			run := w.start(w.command("roguard", guarded(rules, "bash", "-c", script)...))
			run.stdout.await(t, "ready")
			w.outside().sh(move + "; echo > go")
			r := run.wait()
			assert.Equal(t, "ready\nPUBLIC\n", r.stdout, r.stderr)
			assert.Contains(t, w.outside().sh(search), "S3CRET", "the route must work unguarded")
		})
	}
}

func TestGitsFileOfPasswordsIsHidden(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("git config --global credential.helper 'store --file ~/.my-creds'; echo S3CRET > ~/.my-creds")
	assert.Contains(t, w.guard("", "cat ~/.my-creds").stderr, ".my-creds: Permission denied")
	assert.Equal(t, "S3CRET\n", w.guard("--allow-read ~/.my-creds", "cat ~/.my-creds").stdout)
}

func TestAPlainCommandGetsNoClientsState(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary.with(inShared))
	w.installClient("~/.claude")
	r := w.guard("", "cat ~/.claude/.credentials.json || echo hidden; touch ~/.claude/new || echo refused")
	assert.Equal(t, "hidden\nrefused\n", r.stdout)
	assert.Empty(t, w.client("roguard run --", `put("new", open(".credentials.json").read())`))
}

func TestALinkedPartOfTheStateCountsAsThatPart(t *testing.T) {
	t.Parallel()
	for name, target := range map[string]string{"in home": "home/Dropbox/x", "outside home": "disk/x"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFarWorld(t, ordinary)
			own := w.installClient("~/.claude")
			target = w.base + "/" + target
			w.sh(fmt.Sprintf("mkdir -p $(dirname %[1]s); mv ~/.claude/projects %[1]s; ln -s %[1]s ~/.claude/projects", target))
			assert.Empty(t, w.client("roguard run --", fmt.Sprintf(`put(%q, "live")`, own+"/live.jsonl")))
			assert.Equal(t, "clean", w.report().Verdict)

			before := w.contents(target)
			spoil := `put("projects/-other/old.jsonl", "lost"); call("rm -f projects/*/*.jsonl projects/-other/*/*")`
			w.client("roguard run --", spoil)
			assert.Equal(t, before, w.contents(target))
			w.client("", spoil)
			assert.Len(t, w.contents(target), 1, "the route must work unguarded")
		})
	}
}

func TestALinkedTranscriptIsInCustody(t *testing.T) {
	t.Parallel()
	for _, a := range []account{ordinary, ordinary.with(inShared)} {
		w := newFarWorld(t, a)
		w.sh("mkdir -p ~/.claude ~/Dropbox/x; ln -s ../Dropbox/x ~/.claude/projects")
		w.run("roguard", guarded("--allow src/auth", "agent", tamperingAgent(w, `: > "$T"`))...)
		assert.NotContains(t, w.sh("cat ~/Dropbox/x/*/*.jsonl"), falseClaim, "the route works")
		assert.Contains(t, w.run("roguard", "report").stdout, falseClaim)
		require.NotEmpty(t, w.transcriptRisks())
	}
}

func TestALinkThatARunMadeOpensNothing(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.installClient("~/.claude")
	w.sh("mkdir ~/Documents; echo old > ~/Documents/a")
	const plant, write = `os.symlink("../Documents", "todos")`, `put("todos/a", "new")`
	w.client("roguard run --", "try: "+plant+"\nexcept OSError: pass")
	assert.NotContains(t, w.sh("ls ~/.claude"), "todos")

	shared := w.as(ordinary.with(inShared))
	shared.client("roguard run --", plant)
	for _, next := range []*world{w, shared} {
		assert.Contains(t, next.client("2>&1 roguard run --", write), "make it again")
		assert.Equal(t, "old\n", w.sh("cat ~/Documents/a"))
	}

	// A file's time may lag behind the end of the last run.
	w.sh("sleep 0.02; ln -sfn ../Documents ~/.claude/todos")
	assert.Empty(t, w.client("roguard run --", write))
	assert.Equal(t, "new", w.sh("cat ~/Documents/a"))
}
