package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Role is what a file is for.
type Role uint8

// The roles. Source is code and the settings that it is built or run with.
const (
	Unknown Role = iota
	Source
	Prose
	Output
)

// These belong to languages, whichever tool builds them. Each is an extension or a whole name.
var (
	sourceNames = strings.Fields(`.py .pyi .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .go .rs .c .h .cc .cpp
		.cxx .hpp .m .mm .java .kt .kts .scala .groovy .gradle .cs .fs .swift .rb .erb .php .pl .pm .lua .ex .exs .erl
		.hs .ml .clj .dart .zig .r .jl .sh .bash .sql .proto .graphql .tf .cmake .mk .yaml .yml .toml .ini .cfg .json
		.mod makefile gemfile rakefile dockerfile cmakelists.txt requirements.txt`)
	proseNames = strings.Fields(`.md .markdown .rst .adoc license notice readme changelog authors codeowners
		.gitignore .gitattributes`)
)

// RoleOf goes by a file's extension, or by its whole name.
func RoleOf(name string) Role {
	base := strings.ToLower(path.Base(name))
	among := func(names []string) bool {
		return slices.Contains(names, base) || slices.Contains(names, path.Ext(base))
	}
	switch {
	case among(sourceNames):
		return Source
	case among(proseNames):
		return Prose
	case among(known.outputs):
		return Output
	}
	return Unknown
}

// InBuildFolder reports whether name is, or lies in, a folder that is named as tools name theirs.
func InBuildFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains(known.buildFolders, part) ||
			slices.ContainsFunc(known.buildFolderEndings, func(end string) bool { return strings.HasSuffix(part, end) })
	})
}

// IsGitData reports whether name is one that git keeps for itself, as opposed to its hooks and config.
func IsGitData(name string) bool {
	return paths.Within(name, ".git") && !paths.Within(name, ".git/hooks") && name != ".git/config"
}
