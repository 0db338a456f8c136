package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadInputGetsOneLineAndNothingStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).outside()
	w.sh(`mkdir p used toml key; mkdir -m 555 locked; touch file used/x; printf '\nallow = [src' > toml/roguard.toml; echo 'alow = "a"' > key/roguard.toml`)
	for args, want := range map[string]string{
		"missing":                "does not exist; name the folder",
		"file":                   "is a file; name the folder",
		"p --allow src/[a":       "unbalanced; close it",
		"p --deny ~nobody/x":     "~nobody",
		"p --preset pyton":       `did you mean "python"?`,
		"p --policy none.toml":   "name a readable file",
		"key":                    `roguard.toml:1: unknown key "alow"; did you mean "allow"?`,
		"toml":                   "roguard.toml:2: not valid TOML",
		"p --run-dir used":       "is not empty; name a new or empty one",
		"p --run-dir locked":     "permission denied; name a writable one",
		"p --run-dir locked/new": "permission denied; name a writable one",
		"p --run-dir p/run":      "inside the guarded folder",
		"p --alow src":           "unknown flag: --alow; see `roguard",
	} {
		words := strings.Fields(args)
		for _, c := range []struct {
			argv   []string
			status int
		}{
			{slices.Concat([]string{"run", "-C"}, words, []string{"--", "echo", "started"}), 125},
			{slices.Concat([]string{"mount"}, words), 2},
			{slices.Concat([]string{"mount", "--daemon"}, words), 2},
		} {
			refused(t, w.run("roguard", c.argv...), c.status, want)
		}
	}
	assert.Empty(t, w.sh("find home p locked -mindepth 1 ! -type d; find p -mindepth 1"), "nothing is left behind")
	assert.Equal(t, "x\n", w.sh("ls used"), "nothing is lost")
}

func refused(t *testing.T, r result, status int, want string) {
	t.Helper()
	assert.Equal(t, status, r.status, r.stderr)
	assert.Empty(t, r.stdout)
	assert.Regexp(t, `^roguard: .*\n$`, r.stderr)
	assert.Contains(t, r.stderr, want)
}

func TestMachineThatCannotGuardSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const breakage = "touch ../node; mount --bind /dev/fuse ../node; mount -o remount,bind,nodev ../node; mount --bind ../node /dev/fuse"
	refused(t, w.run("unshare", "-Urm", "sh", "-ec", breakage+"; exec roguard run --run-dir ../run -- echo started"), 125, "/dev/fuse")
	assert.NoDirExists(t, w.base+"/run", "the same command can be tried again")
}

func TestBadConfinementGetsOneLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--run-dir ../old", "true")
	for flags, want := range map[string]string{
		"--tier mount":               "use auto or namespace or shared",
		"--outside yes":              "use ro or rw",
		"--allow-outside ../missing": "make it first",
		"--allow-outside src":        "use --allow",
		"--allow-outside ../old":     "runs are kept there",
	} {
		refused(t, w.guard(flags, "echo started"), 125, want)
	}
}

func TestRuleThatMatchesNothingIsOnlyAWarning(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("roguard.toml", "\ufeffallow = \" docs \"\r\ndeny_read = ['.env']\r\n")
	run := w.guard("--allow src --outside rw", "mkdir docs")
	assert.Zero(t, run.status)
	assert.Equal(t, []string{
		"roguard: guarding " + w.dir + " (namespace tier)",
		"roguard:   allow      docs, src; the rest, and protected names, are read-only",
		"roguard:   deny-read  .env",
		"roguard:   outside    writable, and not guarded",
		"roguard: warning: allow docs (roguard.toml:1) matches nothing yet",
	}, strings.Split(run.stderr, "\n")[:5])
}
