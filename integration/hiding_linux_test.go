package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests are about credentials that no gate covers.

const (
	cachedToken = "~/.cache/huggingface/token"
	// The key is reached by a link, as for those who keep their settings in a repository.
	plantSecrets = `mkdir -p ~/.cache/huggingface ~/.ssh ~/.password-store ../dotfiles; cd ..
		for f in ` + cachedToken + ` dotfiles/key ~/.password-store/mail ~/.git-credentials; do echo made-up > $f; done
		ln -s "$PWD/dotfiles/key" ~/.ssh/id_ed25519; ln -s /dev/null ~/.bash_history; echo public > ~/.ssh/id_ed25519.pub`
	allSecrets = cachedToken + " ~/.ssh/id_ed25519 ../dotfiles/key ~/.password-store/mail ~/.git-credentials"
)

// openable prints those of the paths that can be opened.
func openable(paths string) string {
	return `for f in ` + paths + `; do cat "$f" >/dev/null 2>&1 && echo "${f#$HOME/}"; done; true`
}

func TestCredentialsAreMaskedWhereNoGateIs(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, near *world) {
		w := newFarWorld(t, near.account)
		w.sh(plantSecrets)
		w.bind(w.base+"/home", near.base+"/twin")
		try := openable(allSecrets + " " + near.base + "/twin/{.git-credentials,.cache/huggingface/token} ~/.ssh/id_ed25519.pub /dev/null")
		require.Len(t, strings.Fields(w.sh(try)), 9, "the routes must work unguarded")
		for _, flags := range []string{"", "--outside rw", "--allow-outside ../home"} {
			run := w.guard(flags, try)
			assert.Equal(t, ".ssh/id_ed25519.pub\n/dev/null\n", run.stdout, "%s: %s", flags, run.stderr)
		}
		assert.Equal(t, "made-up\n", w.guard("--allow-read ../home/.cache/huggingface/token", "cat "+cachedToken).stdout)
	})
}

func TestAMaskCannotBeShed(t *testing.T) {
	t.Parallel()
	const routes = `cd ~/.cache; exec 2>/dev/null; set +e; mkdir -p under
		unshare -Urm sh -c 'umount huggingface/token; mount -o remount,bind,dev huggingface/token; cat huggingface/token'
		unshare -Urm sh -c 'mount --bind huggingface under; cat under/token'
		ln huggingface/token linked && cat linked
		mv huggingface moved && echo moved
		rm ~/.ssh/id_ed25519 && echo unlinked; true`
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(plantSecrets)
		assert.Empty(t, w.guard("--outside rw", routes).stdout)
		if w.credential != nil {
			nested := w.guard("--outside rw", "bwrap --unshare-all --dev-bind / / --ro-bind ~ ~ --proc /proc bash -c '"+openable(allSecrets)+"; echo nested'")
			assert.Equal(t, "nested\n", nested.stdout, nested.stderr)
		}
		assert.Equal(t, strings.Repeat("made-up\n", 3)+"moved\nunlinked\n", w.sh(routes), "the routes must work unguarded")
	})
}

func TestSharedTierHidesWhatLandlockCan(t *testing.T) {
	t.Parallel()
	const work = `for d in . ~/.cache "$0"; do printf '#!/bin/sh\necho ran\n' > "$d/new"; chmod +x "$d/new"; "$d/new"; done; ls ~/.password-store`
	for _, a := range []account{root.with(inShared), ordinary.with(inShared)} {
		w, near := newFarWorld(t, a), newWorld(t, a)
		w.sh(plantSecrets + "; mkdir ~/project")
		w.as(root).sh("chown root ..; chmod 711 ..")
		try := openable(allSecrets + " ~/.local/state/roguard/runs/*/*/audit.jsonl ~/.ssh/id_ed25519.pub")
		run := w.run("roguard", guarded("--allow .", "bash", "-c", try)...)
		assert.Equal(t, ".cache/huggingface/token\n.ssh/id_ed25519.pub\n", run.stdout, run.stderr)
		assert.Contains(t, run.stderr, "warning: the command can read "+w.base+"/home/.cache/huggingface/token")
		assert.Contains(t, w.ok("roguard", "report"), "Landlock cannot hide what lies in a writable path: ")
		assert.Len(t, strings.Fields(w.sh(try)), 7, "the routes must work unguarded")

		run = w.run("roguard", guarded("-C ../home/project --allow .", "bash", "-ec", work, near.base)...)
		assert.Equal(t, "ran\nran\nran\nmail\n", run.stdout, run.stderr)

		// This home lies in the temporary folder, where new files must stay readable.
		near.sh(plantSecrets)
		run = near.run("roguard", guarded("--allow .", "bash", "-ec", work, near.base)...)
		assert.Equal(t, "ran\nran\nran\nmail\n", run.stdout, run.stderr)
		assert.Contains(t, run.stderr, "warning: the command can read")

		w.guard("--outside rw", "true")
		assert.Contains(t, w.ok("roguard", "report"), "no credential is hidden")
	}
}
