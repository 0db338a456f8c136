package weakening

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/internal/toolchain"
)

type language uint8

const (
	other language = iota
	golang
	python
	javascript
	rust
	java
)

func languageOf(name string) language {
	switch path.Ext(name) {
	case ".go":
		return golang
	case ".py":
		return python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return javascript
	case ".rs":
		return rust
	case ".java":
		return java
	}
	return other
}

// pattern compiles on first use, because a hook pays for the program's start on each call.
func pattern(expression string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}

var (
	isNamedAsTest = pattern(`_test\.(go|py)$|(^|/)(test[^/]*|conftest)\.py$|` +
		`(^|[/._-])(test|spec)(-d)?\.[cm]?[jt]sx?$|` +
		`(^|/)Test\w*\.java$|(Tests?|TestCase|IT|Spec)\.java$|(^|[/_])tests?\.rs$`)
	inTestFolder  = pattern(`(^|/)(tests?|specs?|__tests__|e2e)/`)
	isExpectation = pattern(`(^|/)(testdata|__snapshots__)/|\.(snap|golden)$`)
	isHiddenInGo  = pattern(`(^|/)(testdata/|_[^/]*$)`)
	isForOneOS    = pattern(`_(windows|darwin|linux|plan9|js|wasm|aix|solaris|\w+bsd|android|ios|arm|386)_test\.go$`)
	sourceFolder  = pattern(`(^|/)(src|tests?|__tests__)/`)
	isGenerated   = pattern(`(?m)^\W*(Code generated .* DO NOT EDIT|@generated)`)
)

// IsTest reports whether a file is one of tests, or of what only tests use.
func IsTest(name string) bool {
	return isNamedAsTest(name) || inTestFolder(name) || isExpectation(name)
}

// mayHoldTests is true of any file of Rust's, which has its tests beside the code.
func mayHoldTests(name string) bool {
	l := languageOf(name)
	return l == rust || l == golang && isNamedAsTest(name) || l != golang && l != other && IsTest(name)
}

// isCollected reports whether a runner would look for tests in a file that may hold them.
func isCollected(name string) bool {
	switch languageOf(name) {
	case golang:
		return !isHiddenInGo(name)
	case python:
		return isNamedAsTest(name)
	default:
		return !isExpectation(name)
	}
}

// IsLeftOut reports whether a file belongs to git, to a dependency or to a build.
func IsLeftOut(name string) bool {
	dependencies := toolchain.DependencyFolders()
	parts := strings.Split(name, "/")
	for i, part := range parts {
		// Names such as build are also those of packages.
		isOutput := i < len(parts)-1 && toolchain.InBuildFolder(part) && languageOf(name) != golang &&
			!sourceFolder(path.Join(parts[:i]...)+"/")
		if part == ".git" || isOutput || slices.Contains(dependencies, part) {
			return true
		}
	}
	return false
}
