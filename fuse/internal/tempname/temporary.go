// Package tempname recognises the names that tools make for their own use: the
// temporary siblings of a save, and a sandbox's mount points. It only reads
// names, and recognising one grants nothing.
package tempname

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/roguard/roguard/audit"
)

// A Creation is a request for a new name.
type Creation struct {
	Path   string
	Folder bool
	// Exclusive says that the caller insists on a name that is not in use.
	// Private says that it also asks as mkstemp(3) and mkdtemp(3) do: for the owner
	// alone, and a file to read and write.
	Exclusive, Private bool
	By                 *audit.Process
}

// A Temporary is a name that serves the saving of another, or is a tool's scratch.
type Temporary struct {
	// Target is the path of that other, or "" if the name does not tell.
	Target string
	// Draft says that it is made only in order to change Target. A backup or a lock need not be.
	Draft bool
	// Generated says that a program drew the name at random, so that no rule can have meant it.
	Generated bool
	// Scratch says that it is meant to become no other name, and so depends on no rule for one.
	Scratch bool
}

// Siblings answers for the names around a new one.
type Siblings interface {
	// Knows reports whether path exists or may be written.
	Knows(path string) bool
	// AllowsExtension reports whether a rule allows files by a name that ends so.
	AllowsExtension(extension string) bool
}

// AsTemporary tells whether c makes a temporary, and for what.
func AsTemporary(c Creation, siblings Siblings) (Temporary, bool) {
	dir, name := path.Split(c.Path)
	if target, ok := cutOwnID(name, c.By); ok && !c.Folder && siblings.Knows(dir+target) {
		return Temporary{Target: dir + target, Draft: true}, true
	}
	if realLockFile.MatchString(name) {
		return Temporary{}, false
	}
	for _, f := range forms() {
		if !f.prefilter.passes(name) || !f.suits(c) || !f.name.MatchString(name) {
			continue
		}
		// A folder's name proves too little to blame another name for it.
		t := Temporary{Draft: f.has(draft) && !c.Folder, Generated: f.has(generated), Scratch: f.has(scratch)}
		if f.name.NumSubexp() == 0 && f.fixedTarget == "" {
			return t, true
		}
		t.Target = f.target(dir, name, siblings)
		if t.Target != "" {
			return t, true
		}
	}
	// jq . package.json > tmp.json, unless that is just a scratch file.
	stem := strings.TrimSuffix(name, path.Ext(name))
	return Temporary{}, !c.Folder && (stem == "tmp" || stem == "temp") && siblings.AllowsExtension(path.Ext(name))
}

var realLockFile = regexp.MustCompile(`^[A-Z]\w*file\.lock$`) // Gemfile.lock

// cutOwnID reads F.$$, which only the caller's ids tell from app.log.1.
func cutOwnID(name string, by *audit.Process) (target string, ok bool) {
	extension := path.Ext(name)
	target = strings.TrimSuffix(name, extension)
	var buffer [24]byte
	for ; by != nil && isName(target); by = by.Parent {
		if extension == string(strconv.AppendInt(append(buffer[:0], '.'), int64(by.PID), 10)) {
			return target, true
		}
	}
	return "", false
}

func isName(name string) bool { return name != "" && name != "." && name != ".." }

func program(p *audit.Process) string {
	if p == nil {
		return ""
	}
	return path.Base(p.Exe)
}
