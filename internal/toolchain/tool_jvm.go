package toolchain

// jvmTool is the row of Maven, Gradle and their kin.
var jvmTool = Tool{
	Name: "jvm",
	Tests: []string{
		`(?:mvnw?|gradlew?)` + goal + `(?:tests?(?:[-_:]\S+)?|verify|package|install|build)`,
		`gradlew?` + goal + `check`, `(?:lein|sbt)` + testVerb,
	},
	Lints:      []string{`(?:mvnw?|gradlew?)` + goal + `(?:checkstyle\S*|spotless:?[cC]heck|ktlintCheck|detekt)`},
	Builds:     []string{`(?:mvnw?|gradlew?)` + goal + `(?:compile\w*|assemble|verify|package|install|build)`},
	SkipsTests: []string{"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true", "-x"},
	Narrows:    []string{"-Dtest", "-pl", "--tests"},
	Compiles:   true,
	Sources:    []string{".java", ".kt", ".scala"},
	Summaries: []Summary{{
		Job: Testing | Linting | Building, Passed: `BUILD SUCCESS`,
		Failed: `BUILD FAIL|(?:\[ERROR\] )(?:Failed to execute goal|Tests run: |-> \[Help 1\]|\[Help 1\])`,
	}},
	TaskRunners:  []string{"mvn", "gradle", "gradlew"},
	BuildFolders: []string{".gradle"},
	Outputs:      []string{".class"},
	Installations: []string{
		"$JAVA_HOME", "$ANDROID_HOME", "$HOME/.sdkman", "$HOME/.jdks", "$HOME/.m2/repository", "$HOME/.m2/wrapper",
		"$HOME/.gradle/caches", "$HOME/.gradle/wrapper", "$HOME/.gradle/jdks", "$HOME/.ivy2/cache",
	},
}
