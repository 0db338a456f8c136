package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withEachGit runs a test with the system's git and with a recent one. remote lets a run push to ../remote.
func withEachGit(t *testing.T, test func(t *testing.T, w *world, remote string)) {
	t.Helper()
	t.Parallel()
	for name, prelude := range map[string]string{"recent": "", "system": "PATH=${HOME%/*}/system:$PATH"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newToolsWorld(t)
			w.sh("git init -q --bare ../remote; mkdir ~/../system; ln -s /usr/bin/git ~/../system")
			w.write(w.base+"/home/.bashenv", prelude)
			w.variables = "BASH_ENV=" + w.base + "/home/.bashenv\n"
			test(t, w, " --allow-outside "+w.base+"/home/code/remote")
		})
	}
}

const firstCommit = "mkdir -p src/{one,two}; echo a | tee src/{a,one/a,two/a} > README; " + commitAll

func TestToolsGitBranches(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world, remote string) {
		w.sh(firstCommit + "git push -q ../remote HEAD:refs/heads/theirs")
		assert.Equal(t, "origin/main\norigin/theirs\norigin/theirs\na\none\n", w.job(usualRules+remote, `
			upstream() { git rev-parse --abbrev-ref @{u}; }
			git remote add origin ../remote; git push -qu origin main; upstream
			git fetch -q; git switch -q theirs; upstream; git branch -m mine; upstream
			git switch -q main; git branch -qd mine; git remote rename origin up >&2; git pull -q
			git sparse-checkout set src/one; ls src; git sparse-checkout disable; git gc -q`))
	})
}

func TestToolsGitStash(t *testing.T) {
	withEachGit(t, func(_ *testing.T, w *world, _ string) { stashesUntracked(w) })
}

func TestToolsGitStashAll(t *testing.T) {
	withEachGit(t, func(_ *testing.T, w *world, _ string) { stashesAll(w) })
}

func TestToolsGitWorktree(t *testing.T) {
	withEachGit(t, func(_ *testing.T, w *world, _ string) { fillsWorktree(w) })
}

func TestToolsGitSubmodule(t *testing.T) {
	withEachGit(t, func(_ *testing.T, w *world, _ string) {
		w.sh("touch README")
		clonesSubmodules(w)
	})
}

func TestToolsGitLFS(t *testing.T) {
	withEachGit(t, func(t *testing.T, w *world, remote string) {
		w.sh("echo '*.bin filter=lfs diff=lfs merge=lfs -text' > .gitattributes; " + firstCommit +
			"git lfs install --skip-repo; git remote add origin file://$HOME/code/remote")
		require.Empty(t, w.sh("ls .git/hooks | grep -v sample || true"))
		assert.Equal(t, "large\nlarge\n", w.job(usualRules+remote, `
			echo large > src/a.bin; git add src; git commit -qm large; git push -qu origin main >&2
			git checkout -q HEAD~; git checkout -q main; cat src/a.bin
			git clone -q file://$HOME/code/remote src/copy; cat src/copy/src/a.bin`))
		assert.Contains(t, w.read(".git/hooks/pre-push"), "git lfs pre-push")
		w.job(usualRules, "git lfs install; git lfs fsck")
	})
}

func TestToolsGitSigning(t *testing.T) {
	const (
		gpg = `gpg -q --batch --passphrase '' --quick-gen-key 'n <n@example.invalid>' ed25519; gpg -q --check-trustdb; `
		ssh = `mkdir -m 700 ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key; git config --global gpg.format ssh
			echo "* $(cat ~/.ssh/key.pub)" > ~/.ssh/allowed_signers; git config gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers; `
		inAgent = `ssh-add -q ~/.ssh/key; rm ~/.ssh/key; git config user.signingkey "key::$(cat ~/.ssh/key.pub)"`
		sign    = "git commit -q --allow-empty -m signed; git tag -fsm v v >&2; git verify-commit HEAD; git log -1 --format=%G?"
	)
	t.Parallel()
	for name, setup := range map[string]string{
		"gpg agent": gpg, "gpg alone": gpg + "gpgconf --kill gpg-agent",
		"ssh agent": ssh + inAgent, "ssh file": ssh + "git config user.signingkey '~/.ssh/key'",
	} {
		t.Run(name, func(t *testing.T) {
			withEachGit(t, func(t *testing.T, w *world, _ string) {
				socket := w.base + "/home/agent"
				agent := w.start(w.command("ssh-agent", "-Da", socket))
				defer func() { _, _, _ = agent.Process.Kill(), agent.Wait(), w.run("gpgconf", "--kill", "gpg-agent") }()
				agent.stdout.await(t, "Agent pid")
				w.variables += "SSH_AUTH_SOCK=" + socket + "\n"
				w.sh(firstCommit + "git config --global commit.gpgsign true; " + setup)
				assert.Equal(t, "G\n", w.job(usualRules, sign))
				assert.Equal(t, "G\n", w.job(usualRules+" --tier shared", "git commit -q --allow-empty -m shared")+
					w.sh("git log -1 --format=%G?"))

				run := w.guard(usualRules, `cat ~/.ssh/key ~/.gnupg/private-keys-v1.d/* || ssh-add -L || gpg --export-secret-keys || true
					echo text > /tmp/text.$$; trap 'rm -f /tmp/text.$$*' EXIT
					$(git config gpg.openpgp.program) --status-fd=2 -bsau 'n <n@example.invalid>' < /tmp/text.$$ || true`)
				assert.Empty(t, run.stdout)
				if strings.HasPrefix(name, "gpg") {
					assert.Contains(t, run.stderr, "only a commit or a tag is signed")
					run = w.guard(usualRules+" --allow ~/.gnupg/gpg.conf", "git config gpg.openpgp.program")
					assert.Empty(t, run.stdout, "that file can name a program")
					assert.Contains(t, run.stderr, "they cannot be signed")
				}
			})
		})
	}
}

func TestToolsGitReftable(t *testing.T) {
	t.Parallel()
	for _, hash := range []string{"sha1", "sha256"} {
		w := newToolsWorld(t)
		w.sh("git init -q --ref-format=reftable --object-format=" + hash + `
			mkdir src; echo a | tee src/a > README; git add -A; git commit -qm first
			seq -f 'create refs/tags/t%g HEAD' 2000 | git update-ref --stdin; git tag -am v v1
			git switch -qc side; git commit -q --allow-empty -m aside; git switch -q main; echo b > src/a; git stash -q; echo c > README`)
		const state = "git for-each-ref --exclude refs/roguard | cksum; git status -sb; git stash list; git fsck --no-dangling; git refs verify"
		before := w.sh(state)

		w.job(usualRules, "git switch -qc work; echo d > src/a; git commit -qm made src; git branch -m side renamed")
		assert.Contains(t, w.ok("roguard", "report"), "1 commit")
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, before, w.sh(state))
		assert.Contains(t, w.sh("git gc -q --prune=now; git for-each-ref --format '%(refname) %(subject)' refs/roguard"), "heads/work made\n")
		w.run("roguard", "undo", "--yes")
		assert.Equal(t, before, w.sh(state), "a second undo must not name tables that are gone")

		w.guard(usualRules, "git branch -D side; git stash drop; git tag -d v1; git commit -qam 'not mine'")
		report := w.run("roguard", "report").stdout
		for _, text := range []string{"branch side was deleted", "was dropped", "tag v1", "README"} {
			assert.Contains(t, report, text)
		}
		assert.Equal(t, "failed", w.report().Verdict)
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, before, w.sh(state))
	}
}
