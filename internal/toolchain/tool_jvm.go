package toolchain

var jvmSources = []string{".java", ".kt", ".scala"}

// mavenTool is the row of Maven and its wrapper.
var mavenTool = Tool{
	Name: "maven",
	Preset: &Preset{
		Markers:         []string{"pom.xml"},
		FindTestCommand: preferWrapper("mvnw", "mvn"),
		// The Shade and Flatten plugins write these beside each module's pom.xml.
		Files:    []string{"**/dependency-reduced-pom.xml", "**/.flattened-pom.xml"},
		Installs: []string{"target"},
		Caches:   mavenCaches,
	},
	Tests:      []string{`mvnw?` + goal + `(?:tests?(?:[-_:]\S+)?|verify|package|install)`},
	Lints:      []string{`mvnw?` + goal + `(?:checkstyle\S*|spotless:check)`},
	Builds:     []string{`mvnw?` + goal + `(?:compile\w*|verify|package|install)`},
	SkipsTests: []string{"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip=true"},
	Narrows:    []string{"-Dtest", "-pl"},
	Compiles:   true,
	Sources:    jvmSources,
	Summaries: []Summary{{
		Job: Testing | Linting | Building, Passed: `BUILD SUCCESS`,
		Failed: `BUILD FAIL|(?:\[ERROR\] )(?:Failed to execute goal|Tests run: |-> \[Help 1\]|\[Help 1\])`,
	}},
	TaskRunners:  []string{"mvn"},
	BuildFolders: []string{"target"},
}

// gradleTool is the row of Gradle and its wrapper. Maven's summary fits it too.
var gradleTool = Tool{
	Name: "gradle",
	Preset: &Preset{
		Markers:         []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"},
		FindTestCommand: preferWrapper("gradlew", "gradle"),
		Installs:        []string{"build", ".gradle", ".kotlin"},
		Caches:          gradleCaches,
	},
	Tests:        []string{`gradlew?` + goal + `(?:tests?(?:[-_:]\S+)?|verify|package|install|build|check)`},
	Lints:        []string{`gradlew?` + goal + `(?:checkstyle\S*|spotlessCheck|ktlintCheck|detekt)`},
	Builds:       []string{`gradlew?` + goal + `(?:compile\w*|assemble|verify|package|install|build)`},
	SkipsTests:   []string{"-x"},
	Narrows:      []string{"--tests"},
	Compiles:     true,
	Sources:      jvmSources,
	TaskRunners:  []string{"gradle", "gradlew"},
	BuildFolders: []string{".gradle", ".kotlin"},
}

// jvmTool is the row of Java itself, and of the build tools that have no preset.
var jvmTool = Tool{
	Name:          "jvm",
	Tests:         []string{`(?:lein|sbt)` + testVerb},
	Compiles:      true,
	Sources:       jvmSources,
	Outputs:       []string{".class"},
	Installations: []string{"$JAVA_HOME", "$ANDROID_HOME", "$HOME/.sdkman", "$HOME/.jdks", "$HOME/.ivy2/cache"},
}
