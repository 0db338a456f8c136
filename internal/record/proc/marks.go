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

// markers has, by a variable's name, what to do with its value.
var markers = func() map[string]func(*audit.Process, string) {
	setCall := func(p *audit.Process, id string) { p.Call = id }
	all := map[string]func(*audit.Process, string){CallVariable: setCall, "HOME": addHome}
	for _, c := range registry.All() {
		all[c.Variables.Call] = setCall
		all[c.Variables.Conversation] = func(p *audit.Process, id string) { p.Conversation = id }
		all[c.Variables.Moving()] = addHome
	}
	delete(all, "")
	return all
}()

// mark takes from a process's environment the few values that say whose work it
// does. What it has from roguard's own environment says nothing: roguard may
// itself have been started by an agent.
func mark(p *audit.Process, environment []byte) {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		name, value, _ := bytes.Cut(variable, []byte("="))
		marker := markers[string(name)]
		if marker != nil && len(value) <= maxMarkBytes && os.Getenv(string(name)) != string(value) {
			marker(p, string(value))
		}
	}
}

// addHome keeps a folder from being logged again for each descendant.
func addHome(p *audit.Process, home string) {
	for above := p; above != nil; above = above.Parent {
		if slices.Contains(above.Homes, path.Clean(home)) {
			return
		}
	}
	if home != "" {
		p.Homes = append(p.Homes, path.Clean(home))
	}
}
