package toolchain

import (
	"path"
	"slices"
	"strings"
)

// These tell a project's code from what it is built, checked and deployed with. All are in lower case.
var (
	// A Makefile or a CMakeLists.txt is not among these, since any folder of source may have one.
	manifestNames = strings.Fields(`package.json deno.json go.mod cargo.toml pyproject.toml setup.py pom.xml
		build.gradle build.gradle.kts build.sbt gemfile composer.json mix.exs pubspec.yaml package.swift build.zig`)
	isSettingsInCode = lazyRegexp(`^\.|[.-](config|conf|workspace)(\.[\w-]+)?\.[cm]?[jt]s$|\.gradle\.kts$|` +
		`^((conftest|noxfile|conanfile|manage)\.py|build\.rs|magefile\.go|(gulp|grunt)file\.\w+)$`)
	noCodeEndings = strings.Fields(`.yaml .yml .toml .ini .cfg .json .mod .gradle .cmake .mk .txt`)
	pageEndings   = strings.Fields(`.html .css .scss .sass .less .astro`)
	scriptEndings = strings.Fields(`.sh .bash .sql .tf`)
)

// IsManifest reports whether a file makes its folder the top of a package.
func IsManifest(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains(manifestNames, base) || path.Ext(base) == ".csproj"
}

// IsCode reports whether a file is in a programming language, and is neither a manifest nor a tool's settings.
func IsCode(name string) bool {
	base := strings.ToLower(path.Base(name))
	ending := path.Ext(base)
	isInLanguage := ending != "" && !slices.Contains(noCodeEndings, ending) && RoleOf(base) == Source
	isSetting := IsManifest(base) || isSettingsInCode().MatchString(base)
	return (isInLanguage || slices.Contains(pageEndings, ending)) && !isSetting
}

// IsMainCode is IsCode without the languages in which most projects only release, migrate and deploy.
func IsMainCode(name string) bool {
	return IsCode(name) && !slices.Contains(scriptEndings, strings.ToLower(path.Ext(name)))
}
