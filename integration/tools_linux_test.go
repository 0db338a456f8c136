package integration

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var withTools = flag.Bool("tools", false, "drive the real toolchains that make test-tools installs")

// usualRules must be all that a normal project needs.
const usualRules = "--allow src --preset auto --preset git"

// A workday is what an agent does in one project. Its scripts are for bash -e, and start in the project.
type workday struct {
	// project names the archives in testdata/tools, without .txtar, that make up the project. A later one overrides an
	// earlier. A file whose name starts with ~/ goes in the home folder.
	project string
	// prelude goes before every script, to set variables.
	prelude string
	// authoring runs before the project's first commit, in another folder with another home, to make a lock file, say.
	authoring string
	// setup runs in the clone, unguarded, to make what the machine would have.
	setup string
	// chores are each a run of their own. A last one, which commits, is added.
	chores []chore
}

// A chore is a script that must succeed and end clean.
type chore struct {
	script string
	// prints is a regular expression that shows, in stdout and stderr together, that the script did its work.
	prints string
	// also has rules to add to the usualRules, such as the manifest for a script that adds a dependency.
	also string
}

// commitChore fails if a tool has left anything that git does not ignore, and that no chore has committed.
var commitChore = chore{
	script: "mkdir -p src; echo note > src/NOTE; git add -A; git commit -qm note; echo; git show --format= --name-status",
	prints: `(\A|\n)\nA\tsrc/NOTE\n\z`,
}

// workdays runs each as a subtest: in a fresh clone, and in one that has seen the same chores unguarded.
// The test's name must start with TestTools, or with TestToolsQuick if CI is to run it, without conda-forge's tools.
func workdays(t *testing.T, days map[string]workday) {
	t.Helper()
	t.Parallel()
	for name, day := range days {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := day.publish(newToolsWorld(t))
			t.Run("fresh", func(t *testing.T) { day.work(day.clone(t, origin)) })
			t.Run("used", func(t *testing.T) {
				w := day.clone(t, origin)
				day.rehearse(w)
				day.work(w)
			})
		})
	}
}

// bePatient allows for downloads and cold builds.
var bePatient = sync.OnceFunc(func() { patience = 15 * time.Minute })

// newToolsWorld is an ordinary user's, who has the tools, a name for git, and an empty project in the home folder.
func newToolsWorld(t *testing.T) *world {
	t.Helper()
	if !*withTools {
		t.Skip("make test-tools runs this")
	}
	bePatient()
	a := ordinary
	a.isQuick, a.hasTools = true, true
	w := newFarWorld(t, a)
	w.sh(gitIdentity + "mkdir -p ~/code/app")
	w.dir = filepath.Join(w.base, "home/code/app")
	return w
}

// toolsEnvironment puts the tools before path, and passes on what it takes to reach a registry from this machine.
func (w *world) toolsEnvironment(path []string) []string {
	tools := cmp.Or(os.Getenv("ROGUARD_TEST_TOOLS"), "/var/cache/roguard-test-tools")
	first := []string{path[0], tools + "/conda/bin", tools + "/npm/bin"}
	if strings.HasPrefix(w.tb.Name(), "TestToolsQuick") {
		first = slices.Delete(first, 1, 2)
	}
	environment := []string{
		"TOOLS=" + tools, "PATH=" + strings.Join(append(first, path[1:]...), ":"), "LC_ALL=C.UTF-8", "NO_COLOR=1",
	}
	for _, variable := range os.Environ() {
		if networkVariable.MatchString(variable) {
			environment = append(environment, variable)
		}
	}
	return environment
}

var networkVariable = regexp.MustCompile(
	`^(?i:(https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|npm_config_registry|COREPACK_NPM_REGISTRY|GOPROXY)=`)

// unpack writes those files of the project that are for the home folder, or else the others.
func (d workday) unpack(w *world, forHome bool) {
	w.tb.Helper()
	for name := range strings.FieldsSeq(d.project) {
		archive, err := txtar.ParseFile(filepath.Join("testdata/tools", name+".txtar"))
		require.NoError(w.tb, err)
		for _, file := range archive.Files {
			if strings.HasPrefix(file.Name, "~/") == forHome {
				w.write(strings.Replace(file.Name, "~/", w.base+"/home/", 1), string(file.Data))
			}
		}
	}
}

// publish commits the project, and returns where it can be cloned from.
func (d workday) publish(w *world) (origin string) {
	w.tb.Helper()
	d.unpack(w, true)
	d.unpack(w, false)
	w.sh(d.prelude + "\ngit init -q\n" + d.authoring + "\ngit add -A; git commit -qnm first")
	return w.dir
}

func (d workday) clone(t *testing.T, origin string) *world {
	t.Helper()
	w := newToolsWorld(t)
	d.unpack(w, true)
	w.ok("git", "clone", "-q", origin, ".")
	w.sh(d.prelude + "\n" + d.setup)
	return w
}

// rehearse does the chores unguarded, and takes back all but what git ignores and what is in the home folder.
func (d workday) rehearse(w *world) {
	w.tb.Helper()
	start := strings.TrimSpace(w.ok("git", "rev-parse", "HEAD"))
	for _, c := range d.withCommit() {
		require.Regexp(w.tb, c.prints, w.sh(d.scriptOf(c)), "unguarded: %s", c.script)
	}
	w.ok("git", "reset", "-q", "--hard", start)
}

func (d workday) work(w *world) {
	w.tb.Helper()
	for _, c := range d.withCommit() {
		require.NotEmpty(w.tb, c.prints, "nothing would show that this did its work: %s", c.script)
		assert.Regexp(w.tb, c.prints, w.job(usualRules+" "+c.also, d.scriptOf(c)), c.script)
	}
}

func (d workday) withCommit() []chore { return append(slices.Clone(d.chores), commitChore) }

func (d workday) scriptOf(c chore) string {
	return "exec 2>&1; set -o pipefail\n" + d.prelude + "\n" + c.script
}
