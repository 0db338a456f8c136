package integration

import "testing"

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
			project: "java gradle", prelude: javaAtHome + `[ -n "$ROGUARD_DIR" ] || trap 'gradle --stop' EXIT`,
			chores: []chore{{
				script: "gradle build --rerun-tasks; gradle clean test",
				prints: `Starting a Gradle Daemon(?s:.*)answers PASSED(?s:.*)answers PASSED(?s:.*)BUILD SUCCESSFUL`,
			}},
		},
	})
}
