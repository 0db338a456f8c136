package toolchain

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file says what a name is, given that a project ignores it. That is evidence which other names lack:
// most folders called lib hold source, but not the ignored ones.

var (
	ignoredFolders = strings.Fields(`bin obj lib es esm cjs umd .build .output .nyc_output .hypothesis
		.nuxt .svelte-kit .astro .docusaurus .parcel-cache test-results playwright-report storybook-static build-aux`)
	scratchFolders = strings.Fields(`tmp temp scratch .tmp .temp .scratch`)
	// ignoredOutputs are extensions or whole names, in lower case.
	ignoredOutputs = strings.Fields(`.a .so .dylib .d .obj .lo .la .gcda .gcno .gcov .prof .coverprofile .lcov .map
		coverage.out cover.out c.out coverage.txt coverage.html coverage.xml coverage.json lcov.info junit.xml
		compile_commands.json next-env.d.ts _version.py
		.pc config.cache config.guess config.sub ltmain.sh install-sh depcomp compile missing test-driver ar-lib
		ylwrap`)

	// FolderMarks are the files by which a tool says that it has filled a folder, whatever that is called.
	FolderMarks = []string{"CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg"}

	dependencyNames = sync.OnceValue(DependencyFolders)
	signature       = lazyRegexp(`(?im)^#.*(?:created|generated)`)
	// programMagic begins ELF files, and Mach-O files for one processor or several.
	programMagic = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
)

// IsAuto reports whether a rule is that of the preset auto, which allows a name because the project ignores it.
func IsAuto(rule audit.Rule) bool { return rule.Kind == audit.RulePreset && rule.Pattern == AutoPreset }

// IsOutputFolder reports whether an ignored folder of this name is one that tools fill.
func IsOutputFolder(name string) bool {
	return InBuildFolder(name) || slices.Contains(ignoredFolders, name) || InDependencyFolder(name)
}

// InDependencyFolder reports whether name is, or lies in, a folder that holds whatever packages ship.
func InDependencyFolder(name string) bool { return paths.Passes(name, dependencyNames()...) }

// InScratchFolder reports whether name is, or lies in, a folder for what nobody means to keep.
func InScratchFolder(name string) bool { return paths.Passes(name, scratchFolders...) }

// A shared library has its version last, as have the symbolic links to it.
var versionedLibrary = lazyRegexp(`\.so(?:\.\d+)+$`)

// IsOutputFile reports whether an ignored file of this name is one that tools make.
func IsOutputFile(name string) bool {
	name = strings.ToLower(name)
	if versionedLibrary().MatchString(name) {
		return true
	}
	return RoleOf(name) == Output || slices.Contains(ignoredOutputs, name) ||
		slices.Contains(ignoredOutputs, path.Ext(name))
}

// IsSignedByTool reports whether a comment in an ignore file says that a tool wrote it. People too put a file that
// ignores everything in a folder, to keep their notes there.
func IsSignedByTool(content []byte) bool { return signature().Match(content) }

// MayShowOrigin reports whether linkers or generators of builds give a file such a name. Only then is it worth reading.
func MayShowOrigin(name string) bool {
	name = strings.TrimSuffix(name, "~")
	return slices.Contains([]string{"", ".test", ".out", ".bin", ".elf", ".in", ".m4"}, path.Ext(name)) ||
		strings.Contains(name, ".so.") || strings.HasSuffix(name, "config.h")
}

// generatorsHeading matches the comments with which CMake and the autotools begin what they write.
var generatorsHeading = lazyRegexp(`(?m)^(?:#|/\*) .*(?:CMAKE generated file: DO NOT EDIT!|[Gg]enerated ` +
	`(?:automatically |from \S+ )?by (?:GNU Autoconf|aclocal|autoheader|automake|config\.status|configure|libtool)\b)`)

// OriginSize is how many bytes from the start of a file IsBuilt needs.
const OriginSize = 512

// IsBuilt reports whether a file that begins so is a compiled program, or says that a generator of builds wrote it.
func IsBuilt(start []byte) bool {
	hasMagic := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	return slices.ContainsFunc(programMagic, hasMagic) || generatorsHeading().Match(start)
}

// loadedUnasked matches, in lower case, the files that a runtime, a package manager, an editor or a client looks for.
var loadedUnasked = lazyRegexp(`(?:^|/)(?:` + strings.Join([]string{
	`\.env(?:[.-][^/]*)?|[^/]+\.env|\.dev\.vars|\.flaskenv`,
	`(?:[^/]*[._-])?(?:local|override)(?:[._-]settings)?(?:\.(?:[cm]?[jt]s|py|rb|php|sh|mk|cmake|tf|md|json|ya?ml|` +
		`toml|ini|cfg|conf|properties))`,
	`[^/]+\.local|[^/]+\.auto\.tfvars|terraform\.tfvars`,
	`(?:conftest|sitecustomize|usercustomize)\.py|\.?pytest\.ini|\.pdbrc|\.gdbinit`,
	`go\.work|gnumakefile|cmakeuserpresets\.json|gradle\.properties|\.bazelrc|user\.bazelrc|rust-toolchain(?:\.toml)?`,
	`\.(?:npm|yarn|nvm|babel|mocha|eslint|ex|nvim)rc(?:\.\w+)?|\.pnpmfile\.cjs|bunfig\.toml|uv\.toml|pip\.conf`,
	`\.(?:python|node|ruby)-version|\.tool-versions|\.?mise\.toml|\.cargo/config(?:\.toml)?|\.bundle/config`,
	`(?:claude|agents|gemini)\.md|\.cursorrules|\.(?:vscode|idea|cursor|direnv|mvn)/.+\.(?:json|xml|mdc|rc|config)`,
	`\.claude/rules/.+|\.gitattributes|\.pre-commit-config\.yaml`,
}, "|") + `)$`)

// IsLoadedUnasked reports whether a file changes what runs merely by being there, going by its path.
func IsLoadedUnasked(name string) bool { return loadedUnasked().MatchString(strings.ToLower(name)) }
