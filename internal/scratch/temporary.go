// Package scratch recognises the names that tools make for their own use: the
// temporary siblings of a save, and a sandbox's mount points. It only reads
// names, and recognising one grants nothing.
package scratch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// A Creation is a request for a new name.
type Creation struct {
	Path   string
	Folder bool
	// Exclusive says that the caller insists on a name that is not in use.
	// Private says that it also asks as mkstemp(3) does: to read and write, with mode 0600.
	Exclusive, Private bool
	By                 *audit.Process
}

// A Temporary is a name that serves the saving of another.
type Temporary struct {
	// Target is the path of that other, or "" if the name does not tell.
	Target string
	// Draft says that it is made only in order to change Target. A backup or a lock need not be.
	Draft bool
	// Generated says that a program drew the name at random, so that no rule can have meant it.
	Generated bool
}

// Siblings answers for the names around a new one.
type Siblings interface {
	// Knows reports whether path exists or may be written.
	Knows(path string) bool
	// AllowsExtension reports whether a rule allows files by a name that ends so.
	AllowsExtension(extension string) bool
}

type trait uint8

const (
	draft     trait = 1 << iota
	generated       // and so unmistakable: its target need not be known
	exclusive
	private
	folderToo
)

// A form is one way to name a temporary. Its groups, joined, are the target's name.
type form struct {
	traits trait
	name   *regexp.Regexp
	// program is set for a form that an ordinary name could have by chance.
	program string
}

func newForm(traits trait, name string) form {
	return form{traits: traits, name: regexp.MustCompile(`^(?s:` + name + `)$`)}
}

func (f form) onlyBy(program string) form {
	f.program = program
	return f
}

const (
	uuid = `[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`
	tmp  = `te?mp`
)

// The first form that fits decides, so those that name a target come first.
var forms = []form{
	newForm(draft|generated, `(.+)\.tmp\.\d+\.[0-9a-f]{8,}`), // Claude Code
	newForm(draft|generated, `(.+)\.`+uuid+`\.tmp`),          // Gemini CLI
	newForm(draft|generated, `(.+)-go-tmp-umask`),            // go build -o
	newForm(draft, `(.+)\.[or][[:alnum:]]{6}`).onlyBy("patch"),
	newForm(draft, `(.+)\.[[:alnum:]]{6}`).onlyBy("rsync"),
	newForm(draft|folderToo, `(.+)[[:alnum:]]{6}`).onlyBy("cargo"),
	newForm(draft|folderToo, `(.+)(?:[._-]`+tmp+`|\.new|\.part)`), // by hand
	newForm(draft, `(.+)[._-]`+tmp+`[._-]?(?:\d+|\w{6,})`),        // the same, made unique
	newForm(draft, `(.+)\.(?:\d+|[0-9a-f-]{8,})\.`+tmp),           // and the other way round
	newForm(draft, `(.+)\.`+tmp+`(\.\w+)`),                        // keeping the extension
	newForm(0, tmp+`[._-](.+\.\w+)`),                              // as a prefix
	newForm(0, `(.+)\.20\d{6}(?:\d{6})?`),                         // a dated backup
	newForm(draft, `(.+)\.\d{6,}`),                                // write-file-atomic, Python's .pyc, gofmt
	newForm(draft|private, `(.+)[._-]\w{6,10}(?:\.`+tmp+`)?`),     // mktemp
	newForm(draft|private, `(.+\D)\d{8,}`),                        // Go's CreateTemp
	newForm(0, `(.+?)(?:\.un|\.~\d+)?~`),                          // vim, emacs, cp --backup
	newForm(0, `\.(.+)\.sw[a-x]`),                                 // vim
	newForm(0, `\.#(.+)|#(.+)#`),                                  // emacs
	newForm(0, `(.+)\.(?:bak|backup|old|orig|rej|lock|\d{1,5})`),  // F.$$ too: a run's pids are small

	newForm(draft|generated|exclusive, `(?:sed|XX|Cu)[[:alnum:]]{6}`),                  // sed -i, perl -i, ln -f
	newForm(draft|generated|exclusive|folderToo, `\.?tmp[._-]?\w{6,10}(?:\.`+tmp+`)?`), // mktemp, Python, Rust
	newForm(draft|exclusive|folderToo, `pytest-cache-files-\w+`),
	newForm(draft|exclusive, `4913`),                                              // vim
	newForm(draft|private, `\.?tmp\w{6,}\.\w+|.*[._-]\w{6,}|.*\d{8,}.*|.*\.`+tmp), // mkstemp with any template
	newForm(0, `\.?`+tmp+`(?:_?file)?[._-]?\d*|.*\.`+tmp),                         // by hand
}

// AsTemporary tells whether c makes a temporary, and for what.
func AsTemporary(c Creation, siblings Siblings) (Temporary, bool) {
	dir, name := path.Split(c.Path)
	for _, f := range forms {
		if !f.suits(c) || !f.name.MatchString(name) {
			continue
		}
		t := Temporary{Draft: f.has(draft), Generated: f.has(generated)}
		if f.name.NumSubexp() == 0 {
			return t, true
		}
		if t.Target = f.target(dir, name, siblings); t.Target != "" {
			return t, true
		}
	}
	// jq . package.json > tmp.json, unless that is just a scratch file.
	stem := strings.TrimSuffix(name, path.Ext(name))
	return Temporary{}, !c.Folder && (stem == "tmp" || stem == "temp") && siblings.AllowsExtension(path.Ext(name))
}

// IsBranchConfigLock reports whether c is git about to rewrite its config in order
// to move or delete a branch. It does so even if there is nothing to change.
func IsBranchConfigLock(c Creation) bool {
	return path.Base(c.Path) == "config.lock" && program(c.By) == "git" && slices.Contains(c.By.Argv, "branch")
}

func (f form) has(t trait) bool { return f.traits&t != 0 }

func (f form) suits(c Creation) bool {
	return (!c.Folder || f.has(folderToo)) && (c.Exclusive || !f.has(exclusive)) && (c.Private || !f.has(private)) &&
		(f.program == "" || f.program == program(c.By))
}

// target allows for a dot that only hides the temporary.
func (f form) target(dir, name string, siblings Siblings) string {
	named := strings.Join(f.name.FindStringSubmatch(name)[1:], "")
	for _, target := range []string{named, strings.TrimPrefix(named, ".")} {
		if target != "" && target != "." && target != ".." && (f.has(generated) || siblings.Knows(dir+target)) {
			return dir + target
		}
	}
	return ""
}

func program(p *audit.Process) string {
	if p == nil {
		return ""
	}
	return path.Base(p.Exe)
}
