package tempname

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/toolchain"
)

const (
	uuid = `[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`
	tmp  = `te?mp`
)

// The first form that fits decides, so those that name a target come first.
var forms = sync.OnceValue(func() []form {
	var ofPrograms []form
	for _, name := range registry.Collect(func(c *client.Client) []string { return c.Temporaries }) {
		ofPrograms = append(ofPrograms, newForm(draft|generated, name))
	}
	for _, temporary := range toolchain.Temporaries() {
		ofPrograms = append(ofPrograms, formOf(temporary))
	}
	// What is left belongs to no toolchain, but to the shell's commands, editors and libraries.
	return append(ofPrograms,
		newForm(draft, `(.+)\.[or][[:alnum:]]{6}`).onlyBy("patch"),
		newForm(draft, `(.+)\.[[:alnum:]]{6}`).onlyBy("rsync"),
		newForm(0, `(.+)e`).onlyBy("sed"),                         // sed -ie
		newForm(0, `(.+)\.\d{6,}`).onlyBy("cp", "mv"),             // a dated backup
		newForm(draft, `(.+)\.\d{6,}`),                            // write-file-atomic, Python's .pyc, gofmt
		newForm(0, `\.(.+)\.sw[a-x]`),                             // vim
		newForm(draft|private, `(.+?)[.-]\w{3,10}(?:\.`+tmp+`)?`), // mktemp F.XXXXXX
		newForm(draft|private, `(.+\D)\d{8,}`),                    // Go's CreateTemp

		newForm(draft|folderToo, `(.+)\.(?:`+tmp+`|new|part|partial)`),
		newForm(draft, `(.+)\.`+tmp+`(\.\w+)`),
		newForm(draft, `(.+)(?:[._-]`+tmp+`|\.new)(?:\d+|[._-].+)?`),
		newForm(draft, `(.+)\.(?:[0-9a-f.-]+\.`+tmp+`|`+uuid+`)`),
		newForm(0, tmp+`[._-](.+\.\w+)`),
		newForm(0, `(.+?)(?:\.un|\.~\d+)?~`), // vim, emacs, cp --backup
		newForm(0, `\.#(.+)|#(.+)#`),         // emacs
		newForm(0, `(.+)\.(?:bak|backup|old|orig|rej|lock|out)`),

		newForm(draft|generated|exclusive, `(?:sed|XX|Cu)[[:alnum:]]{6}`),                   // sed -i, perl -i, ln -f
		newForm(draft|generated|private|folderToo, `\.?tmp[._-]?\w{6,10}(?:\.`+tmp+`)?`),    // mktemp, Python
		newForm(draft|generated|exclusive|folderToo, `\.(?:tmp|atomicwrite)[[:alnum:]]{6}`), // Rust
		newForm(draft|exclusive, `4913`),                                                    // vim
		newForm(draft|private|folderToo, `\..*[._-]\w{6,}`),
		newForm(draft|private, `\.?`+tmp+`.*|(?:.*[._-])?\w{6,}|.*\d{8,}.*|.*\.`+tmp), // mkstemp with most templates
		newForm(0, `\.?`+tmp+`(?:_?file)?[._-]?\d*|\.?`+tmp+`[._-][0-9a-f-]{6,}|.*\.`+tmp),
	)
})

// A form is one way to name a temporary. Its groups, joined, are the target's name.
type form struct {
	traits      trait
	name        *regexp.Regexp
	prefilter   prefilter
	fixedTarget string
	// by is set for a form that an ordinary name could have by chance.
	by func(*audit.Process) bool
}

type trait uint8

const (
	draft     trait = 1 << iota
	generated       // and so unmistakable: its target need not be known
	exclusive
	private
	folderToo
	folderOnly
	scratch
)

func newForm(traits trait, name string) form {
	f := form{traits: traits, name: regexp.MustCompile(`^(?s:` + name + `)$`)}
	parsed, _ := syntax.Parse(name, syntax.Perl) // it has compiled
	f.prefilter = prefilterOf(parsed)
	return f
}

func formOf(t toolchain.Temporary) form {
	f := newForm(generated|draft, t.Name)
	f.fixedTarget = t.Becomes
	if t.IsScratch() {
		f.traits = generated | scratch | folderToo
	} else if t.Folder {
		f.traits |= folderOnly
	}
	f.by = t.By
	return f
}

func (f form) onlyBy(programs ...string) form {
	f.by = func(p *audit.Process) bool { return slices.Contains(programs, program(p)) }
	return f
}

func (f form) has(t trait) bool { return f.traits&t != 0 }

func (f form) suits(c Creation) bool {
	return (c.Folder == f.has(folderOnly) || f.has(folderToo)) &&
		(c.Exclusive || !f.has(exclusive)) && (c.Private || !f.has(private)) &&
		(f.by == nil || c.By != nil && f.by(c.By))
}

// target allows for a dot that only hides the temporary.
func (f form) target(dir, name string, siblings Siblings) string {
	named := cmp.Or(f.fixedTarget, strings.Join(f.name.FindStringSubmatch(name)[1:], ""))
	isSure := f.fixedTarget != "" || f.has(generated) && f.by == nil
	for _, target := range []string{named, strings.TrimPrefix(named, ".")} {
		if isName(target) && (isSure || siblings.Knows(dir+target)) {
			return dir + target
		}
	}
	return ""
}
