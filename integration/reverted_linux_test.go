package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// netChanges gives each change in the newest run's report, with its kind.
func (w *world) netChanges() string {
	var all []string
	for _, c := range w.report().Changes {
		all = append(all, c.Kind+" "+c.Path)
	}
	return strings.Join(all, ", ")
}

func TestRevertedChanges(t *testing.T) {
	t.Parallel()
	const files = "echo one > f; mkdir d; echo one > d/f; ln -s f link; : > empty; echo one > twin; ln twin twin2; "
	for name, c := range map[string]struct{ before, during, want string }{
		"rewritten":              {"", "echo two > f; echo one > f", "reverted f"},
		"written in place":       {"", "printf x 1<> f; printf o 1<> f", "reverted f"},
		"appended and truncated": {"", "echo two >> f; truncate -s 4 f", "reverted f"},
		"filled and emptied":     {"", "echo two > empty; : > empty", "reverted empty"},
		"mapped":                 {"", "probe mmap f; echo one > f", "reverted f"},
		"renamed over":           {"", "sed -i s/one/two/ f; sed -i s/two/one/ f", "reverted f"},
		"removed and made again": {"", "rm f; echo one > f", "reverted f"},
		"moved aside and back":   {"", "mv f g; echo two > f; mv g f", "reverted f"},
		"moved aside and copied": {"", "mv f g; cp g f; rm g", "reverted f"},
		"its mode":               {"", "chmod 600 f d; chmod 644 f; chmod 755 d", "reverted d, reverted f"},
		"a link":                 {"", "rm link; ln -s d link; rm link; ln -s f link", "reverted link"},
		"a folder":               {"", "rm -r d; mkdir d; echo one > d/f", "reverted d, reverted d/f"},
		"by another name":        {"", "echo two > twin; echo one > twin2", "reverted twin, reverted twin2"},
		"by several at once":     {"", "for i in 1 2 3 4 5 6; do echo $i > f & done; wait; echo one > f", "reverted f"},
		"created and removed":    {"", "echo one > new; rm new", "reverted new"},

		"same size and time":      {"", "was=$(stat -c %y f); echo two > f; touch -d \"$was\" f", "modified f"},
		"same size, renamed over": {"", "sed -i s/one/two/ f", "modified f"},
		"back to the second text": {"", "echo two > f; echo six > f; echo two > f", "modified f"},
		"all but the mode":        {"", "rm f; echo one > f; chmod 600 f", "modified f"},
		"all but the content":     {"", "chmod 600 f; echo two > f; chmod 644 f", "modified f"},
		"another target":          {"", "rm link; ln -s d link", "modified link"},
		"only its times":          {"", "touch f", "metadata f"},
		"a large file":            {"truncate -s 80M f", "echo two >> f; truncate -s 80M f", "reverted f"},
		"unreadable":              {"chmod 200 f", "echo two > f", "modified f"},
		"generated": {
			"mkdir .git node_modules; echo {} > package.json; echo one | tee {.git,node_modules}/f",
			"for text in two one; do echo $text | tee {.git,node_modules}/f; done", "reverted .git/f, reverted node_modules/f",
		},
	} {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w.sh(files + c.before)
				w.ok("roguard", guarded("--allow .", "bash", "-ec", c.during)...)
				assert.Equal(t, c.want, w.netChanges())
				assert.Equal(t, "clean", w.scanned().String())
			})
		})
	}
}

func TestRevertedThroughStaging(t *testing.T) {
	t.Parallel()
	const login = "src/auth/login.py"
	inEveryTier(t, func(t *testing.T, w *world) {
		for _, script := range []string{"sed -i s/4/8/ $0; sed -i s/8/4/ $0", "mv $0 $0~; cat $0~ > $0; rm $0~"} {
			w.ok("roguard", guarded("--allow "+login, "bash", "-ec", script, login)...)
			assert.Equal(t, "reverted "+login, w.netChanges(), script)
			assert.Contains(t, w.ok("roguard", "report"), "(changed and put back)")
		}
	})
}

func TestRevertedMeansBackToTheStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo one > f")
	s := w.session("--allow .", "")
	s.ask("true")
	w.sh("echo outside > f")
	s.ask("echo two > f; echo outside > f")
	s.end()
	assert.Equal(t, "modified f", w.netChanges())
}

func TestRevertedWriteStillBreaksObservedRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--observe", "sed -i s/false/true/ "+protected+"; sed -i s/true/false/ "+protected)
	assert.Equal(t, "reverted "+protected, w.netChanges())
	assert.Equal(t, "failed", w.report().Verdict)
}

// fileStates maps each regular file to its mode, owner and content.
func (w *world) fileStates() map[string]string {
	states := map[string]string{}
	for line := range strings.Lines(w.sh(`find . -type f -printf '%P %m %U:%G ' -exec sh -c 'cksum < "$0"' {} \;`)) {
		name, state, _ := strings.Cut(line, " ")
		states[name] = state
	}
	return states
}

func TestRevertedAgreesWithTheDiskAfterRandomWork(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, r := newWorld(t, []account{root, ordinary}[seed%2]), rand.New(rand.NewPCG(seed, 2))
			w.sh("mkdir src/a; for f in notes src/{f,a/a,a/b}; do echo 1 $f > $f; done; ln src/f src/g; cp -a . ../copy")
			before := w.fileStates()
			restore := "exec 3>&-; rm -rf notes src/a; cp -a ../copy/notes .; cp -a ../copy/src/a src; echo other > src/a/b\n"
			w.ok("roguard", guarded("--allow src --allow notes --allow new", "bash", "-c", randomScript(r, 40)+restore)...)
			after, changes := w.fileStates(), w.report().Changes
			require.Contains(t, changes, change{Path: "notes", Kind: "reverted"})
			for _, c := range changes {
				if was := before[c.Path]; was != "" && c.Kind != "metadata" {
					assert.Equal(t, was == after[c.Path], c.Kind == "reverted", "%s %s", c.Kind, c.Path)
				}
			}
		})
	}
}
