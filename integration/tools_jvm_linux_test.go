package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// javaAtHome keeps Java from the account's real home, which it takes from the passwd file. The other options make its
// short runs cheaper.
const javaAtHome = `export JAVA_TOOL_OPTIONS="-Duser.home=$HOME -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"` + "\n"

func TestToolsJava(t *testing.T) {
	workdays(t, map[string]workday{
		"maven": {
			// Debian's plugins are built for Debian's Maven.
			project: "java maven", prelude: javaAtHome + "PATH=/usr/bin:$PATH",
			chores: []chore{
				{script: "mvn -B --lax-checksums verify", prints: `Tests run: 1, Failures: 0(?s:.*)BUILD SUCCESS`},
				{script: "mvn -B --lax-checksums clean install", prints: `Installing .*core-1.0.jar(?s:.*)BUILD SUCCESS`},
			},
		},
		"gradle": {
			// No daemon of the unguarded runs may outlive the test.
			project: "java gradle", prelude: javaAtHome + `[ -n "$ROGUARD_DIR" ] || trap 'gradle --stop >/dev/null 2>&1' EXIT`,
			chores: []chore{{
				script: "gradle build --rerun-tasks; gradle clean test",
				prints: `Starting a Gradle Daemon(?s:.*)answers PASSED(?s:.*)answers PASSED(?s:.*)BUILD SUCCESSFUL`,
			}},
		},
	})
}

// countDaemons counts those that were started with this home.
const countDaemons = `for pid in $(pgrep -f 'Gradle[D]aemon'); do grep -lxz "HOME=$HOME" /proc/$pid/environ; done | wc -l`

// A daemon does a build's work, so one that was started outside would do it on the real folder.
func TestToolsGradleKeepsToADaemonOfItsOwn(t *testing.T) {
	t.Parallel()
	w := newToolsWorld(t)
	w.write("settings.gradle",
		`try { new File(rootDir, 'written').text = ''; println 'wrote' } catch (IOException e) { println 'refused' }`)
	const build = "gradle -q help; gradle --status\n"
	defer w.sh(javaAtHome + "gradle --stop")
	assert.Regexp(t, `(?s)wrote.* IDLE .*wrote`, w.sh(javaAtHome+build+"gradle -q help; rm written"))

	for _, c := range []struct{ rules, script string }{
		{"--preset gradle", "unset GRADLE_OPTS; " + build},
		{"--tier shared --allow .gradle --allow build --allow-outside " + w.base + "/home/.gradle", build},
	} {
		run := w.guard(c.rules, javaAtHome+c.script)
		assert.Contains(t, run.stdout, "refused\n", run.stderr)
		assert.Equal(t, 1, strings.Count(run.stdout, " IDLE "), "it sees only its own daemon")
		assert.NoFileExists(t, w.dir+"/written")
		assert.Equal(t, "1\n", w.sh(countDaemons), "only the first is left")
	}
}
