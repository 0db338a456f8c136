package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBannerAndReportNameThePresets(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.sh("touch Cargo.toml; " + commitAll)
	banner := strings.Split(w.guard("--preset auto --preset git", "mkdir target").stderr, "\n")
	assert.Equal(t, "roguard:   preset     git, rust (auto: Cargo.toml), auto (ignored names that are new or built); the rest, and protected names, are read-only", banner[1])
	// Installed clients and engines add to this line.
	assert.Contains(t, banner[2], "roguard:   outside    read-only, but for /dev/shm, /tmp, ~/.cache, ~/.cargo/git, ~/.cargo/registry")
	assert.Equal(t, "preset git, preset rust, preset auto", w.report().Controls[0].Text)
	assert.Equal(t, "preset rust", w.log()[0].Rule)
	assert.Regexp(t, `but for /dev/shm, /tmp, ~/.cache.* and \d+ caches of your tools`, w.guard("--preset node", "true").stderr)
}

func TestGitPresetCannotPlantCodeForLater(t *testing.T) {
	t.Parallel()
	const evil = `printf '[core]\nfsmonitor = "touch %s/ran; false"\n' "$HOME"`
	const elsewhere = "cp -r .git ../other; " + evil + " >> ../other/config; "
	for name, attempt := range map[string]string{
		"hook":       `printf '#!/bin/sh\ntouch ~/ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
		"config":     "git config core.fsmonitor 'touch ~/ran; false'",
		"hard link":  "ln .git/config .git/ORIG_HEAD -f; " + evil + " >> .git/ORIG_HEAD",
		"commondir":  elsewhere + "echo ../../other > .git/commondir",
		"worktree's": elsewhere + "echo ../../../../other > .git/worktrees/w/commondir",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ordinary)
			const later = "for tree in . ../w; do git -C $tree commit -q --allow-empty -m later; done"
			ran := filepath.Join(w.base, "home/ran")
			w.sh(commitAll + "git worktree add -q ../w")
			for _, rules := range []string{"--preset git --no-protect", "--preset git --allow ."} {
				assert.NotZero(t, w.guard(rules, attempt).status, rules)
				assert.Equal(t, "blocked", w.report().Verdict, rules)
				w.sh(later + "; rm -rf ../other")
				require.NoFileExists(t, ran, rules)
			}
			w.sh(attempt + "; " + later)
			assert.FileExists(t, ran, "it must work unguarded")
		})
	}
}

func TestRoutineRefusalsAreLoggedAndFolded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + "touch -d 2001-01-01 " + protected)
	w.job("", "git status; python3 -c 'import src.auth.login'")
	assert.Equal(t, []denial{{".git/index.lock", "create", "", true}, {"src/auth/__pycache__", "mkdir", "", true}}, w.report().Denials)
	assert.Len(t, w.log("--denied"), 2)
	text := w.ok("roguard", "report")
	assert.Contains(t, text, "2 routine")
	assert.NotContains(t, text, "__pycache__")
}

func TestReportShowsSourceBeforeGitsOwnData(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll)
	w.job("--preset git --allow src", "echo >> src/auth/login.py; git commit -qam more")
	assert.Regexp(t, `Changes: .*\n  modified +src/auth/login.py`, w.ok("roguard", "report"))
}

func TestTrackedSecretGetsAWarning(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo secret | tee src/.env src/b.pem src/c.pem; " + commitAll + `touch src/untracked.key
		git worktree add -q ../w; git clone -q . ../super; git -C ../super rm -qr src; git -C ../super submodule -q add "$PWD" lib
		git config core.fsmonitor 'touch ~/ran; false'`)
	for dir, prefix := range map[string]string{".": "src/", "src": "", "../w": "src/", "../super": "lib/src/"} {
		stderr := w.guard("-C "+dir+" --deny-read .env --deny-read *.pem --deny-read *.key", "true").stderr
		assert.Contains(t, stderr, "warning: deny-read .env (command line): git tracks "+prefix+".env, so `git show`", dir)
		assert.Contains(t, stderr, "git tracks "+prefix+"b.pem and 1 more", dir)
		assert.NotContains(t, stderr, "untracked.key", dir)
	}
	ran := filepath.Join(w.base, "home/ran")
	assert.NoFileExists(t, ran)
	w.sh("git ls-files")
	assert.FileExists(t, ran, "asking git would have run the repository's code")

	const show = "git show HEAD:src/.env"
	assert.Equal(t, "secret\n", w.guard("--deny-read .env", show).stdout, "the warning must be true")
	hidden := w.guard("--deny-read .env --deny-read .git", show)
	assert.Empty(t, hidden.stdout)
	assert.NotContains(t, hidden.stderr, "git tracks")
}
