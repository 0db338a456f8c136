package proc

import (
	"bytes"
	"os"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client/registry"
)

// CallVariable is where any client may put the id of the call that a process works for.
const CallVariable = "ROGUARD_CALL_ID"

const maxMarkBytes = 4096

// A markKind is what a variable says about a process.
type markKind uint8

const (
	callMark markKind = iota + 1
	conversationMark
	homeMark
)

// markKinds goes by the variable's name.
var markKinds = func() map[string]markKind {
	kinds := map[string]markKind{CallVariable: callMark, "HOME": homeMark}
	for _, c := range registry.All() {
		kinds[c.Variables.Call] = callMark
		kinds[c.Variables.Conversation] = conversationMark
		kinds[c.Variables.Moving()] = homeMark
	}
	delete(kinds, "")
	return kinds
}()

// mark takes from a process's environment the few values that say whose work it
// does. What it has from roguard's own environment says nothing: roguard may
// itself have been started by an agent.
func mark(p *audit.Process, environment []byte) {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		name, value, _ := bytes.Cut(variable, []byte("="))
		kind := markKinds[string(name)]
		if kind == 0 || len(value) > maxMarkBytes || os.Getenv(string(name)) == string(value) {
			continue
		}
		switch kind {
		case callMark:
			p.Call = string(value)
		case conversationMark:
			p.Conversation = string(value)
		case homeMark:
			if len(value) > 0 && !passedDown(p, string(value)) {
				p.Homes = append(p.Homes, path.Clean(string(value)))
			}
		}
	}
}

// passedDown keeps a folder from being logged again for each descendant.
func passedDown(p *audit.Process, home string) bool {
	for ; p != nil; p = p.Parent {
		if slices.Contains(p.Homes, path.Clean(home)) {
			return true
		}
	}
	return false
}
