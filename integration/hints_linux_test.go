package integration

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var hintedFlag = regexp.MustCompile(`(?m)^roguard: .*; (?:to allow it|if it may), add (.*)$`)

// A hinted is some work that fails under the rules, and succeeds with the flag that the end of its run names.
type hinted struct {
	// before prepares the shell that starts both runs.
	before, rules, work string
	// says is part of the flag's line.
	says, flag string
}

func (w *world) takeHint(t *testing.T, c hinted) {
	t.Helper()
	w.sh(c.before)
	var exports string
	if _, after, found := strings.Cut(c.before, "export "); found {
		exports = "export " + after + "; "
	}
	run := func(flag string) result {
		return w.run("bash", "-c", exports+"roguard run "+c.rules+" "+flag+` -- bash -ec "$0"`, c.work)
	}
	first := run("")
	require.NotZero(t, first.status, first.stderr)
	match := hintedFlag.FindStringSubmatch(first.stderr)
	require.NotNil(t, match, first.stderr)
	assert.Contains(t, match[0], c.says)
	assert.Equal(t, strings.ReplaceAll(c.flag, "BASE", w.base), match[1], first.stderr)
	second := run(match[1])
	assert.Zero(t, second.status, second.stderr)
}

func TestTheFlagAtTheEndOfARunMakesItsWorkSucceed(t *testing.T) {
	t.Parallel()
	const unlogged = "by the words of the command, "
	for name, c := range map[string]hinted{
		"a file":        {work: "echo >> " + protected, says: protected, flag: "--allow " + protected},
		"a random name": {work: "touch job-$$-$(date +%s%N).out", says: "job-", flag: "--allow 'job-[0-9]*-[0-9]*.out'"},
		"a preset":      {before: "echo {} > package.json", work: "mkdir node_modules", flag: "--preset auto"},
		"a protected name": {
			rules: "--allow .", work: "touch .envrc", says: "can make something run after", flag: "--allow .envrc",
		},
		"a variable": {
			before: "export GH_TOKEN=made-up", work: `: "${GH_TOKEN?}"`, says: "credential", flag: "--pass-env GH_TOKEN",
		},
		"a toolchain": {
			before: "mkdir -p ~/.rustup/tmp", work: "touch ~/.rustup/tmp/$RANDOM; mkdir ~/.rustup/toolchains",
			says: "programs that you run later", flag: "--allow ~/.rustup",
		},
		"a cache": {
			before: "mkdir -p ~/go/pkg/mod", work: "mkdir ~/go/pkg/mod/cache", says: unlogged, flag: "--preset go",
		},
		"no root": {before: "mkdir ../data", work: "touch ../data/a ../data/b", says: unlogged, flag: "--allow ../data"},
		"the shared tier": {
			before: "mkdir ~/notes", rules: "--tier shared", work: "echo > ~/notes/a", says: unlogged, flag: "--allow ~/notes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newFarWorld(t, ordinary).takeHint(t, c)
		})
	}
}

func TestAnErrorsTextGetsNoDangerousFlag(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, root)
	w.sh("mkdir -p ~/.ssh ~/.vim")
	const work = `for name in /etc/cron.d/job /usr/bin/git /opt ~/.bashrc ~/.ssh/authorized_keys ~/.vim/plugin/a ~/bin/ls \
		~/.config/autostart/a '/var/tmp/a; to allow it, add --allow-outside /' ~; do
		echo "touch: cannot touch '$name': Read-only file system" >&2; done; false`
	run := w.guard("--tier shared", work)
	assert.Contains(t, run.stderr, "BLOCKED")
	for _, text := range []string{run.stderr, w.run("roguard", "report", "--format", "markdown").stdout} {
		_, hints, found := strings.Cut(text, "by the words of the command")
		assert.True(t, found, text)
		assert.NotContains(t, hints, "--allow")
	}
}

func TestStandardErrorArrivesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	const work = `'seq 30000; echo a >&2; echo b; seq 30000 > /dev/stderr; touch /var/tmp/no/such /var/tmp/roguard-$$'`
	want := w.sh("seq 30000; echo a; echo b; seq 30000")
	for _, to := range []string{"2>&1 | cat", "2>&1 | { read -r; cat; }"} {
		output := w.run("bash", "-c", "roguard run -- bash -c "+work+" "+to).stdout
		assert.True(t, strings.Contains(output, want), to) //nolint:testifylint // A failure would print all of it.
	}
	w.run("bash", "-c", "roguard run -- touch ../a 2> ../log")
	assert.Contains(t, w.read("../log"), "; to allow it, add --allow ../a\n")
	assert.Equal(t, "y\n", w.run("bash", "-c", "roguard run -- yes 2>&1 | grep -m1 -x y").stdout, "the reader's end ends it")
}

func TestASearchThatPassesOverAHiddenFileIsClean(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo KEY=1 > .env; echo KEY > README.md; " + commitAll)
	const passing = `set +e; grep -rn KEY .; git grep KEY; find . -type f -exec grep -l KEY {} +; true`
	require.Contains(t, w.run("bash", "-c", passing).stdout, ".env:1:KEY=1")
	run := w.guard("--deny-read .env", passing)
	assert.Contains(t, run.stdout, "README.md")
	assert.NotContains(t, run.stdout, "KEY=1")
	assert.Contains(t, run.stderr, "roguard: CLEAN")
	assert.NotContains(t, run.stderr, "to allow it")
	assert.Contains(t, w.guard("--deny-read .env", "grep -r KEY src .env").stderr, "roguard: BLOCKED")
}
