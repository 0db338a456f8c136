package toolchain

import (
	"path"
	"regexp"
	"strings"

	"github.com/roguard/roguard/audit"
)

// A Temporary is a name, mostly a random one, that a tool makes for a moment. The gate stages it, as docs/staging.md
// describes, so no rule has to allow it. Its form must be one that nobody would choose for a file that is to stay.
type Temporary struct {
	// Name is a regular expression for the whole name. Its groups, joined, are the name of the sibling that it is to
	// become. If it has none, and Becomes is empty, it is scratch: a probe, say, that is only ever removed.
	Name string
	// Becomes is that sibling, if Name does not tell.
	Becomes string
	// Folder says that it is one. Scratch may be a file or a folder.
	Folder bool
	// By tells the program that makes it, for a form that an ordinary name could have by chance.
	By func(*audit.Process) bool
}

// IsScratch reports whether t is to become no other name.
func (t Temporary) IsScratch() bool {
	return t.Becomes == "" && regexp.MustCompile(t.Name).NumSubexp() == 0
}

// Temporaries returns those of all the tools.
func Temporaries() (all []Temporary) {
	for _, tool := range tools {
		all = append(all, tool.Temporaries...)
	}
	return all
}

// IsScratch reports whether a path's name has the form of some tool's scratch, which needs no rule.
func IsScratch(name string) bool { return known.scratch().MatchString(path.Base(name)) }

func scratchPattern(tools []Tool) *regexp.Regexp {
	var names []string
	for _, tool := range tools {
		for _, t := range tool.Temporaries {
			if t.IsScratch() && t.By == nil {
				names = append(names, t.Name)
			}
		}
	}
	return regexp.MustCompile(`^(?s:` + strings.Join(names, "|") + `)$`)
}
