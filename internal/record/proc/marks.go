package proc

import (
	"bytes"
	"os"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
)

// CallVariable is where any harness may put the id of the call that a process works for.
const CallVariable = "ROGUARD_CALL_ID"

const maxMarkBytes = 4096

// mark takes from a process's environment the few values that say whose work it
// does. What it has from roguard's own environment says nothing: roguard may
// itself have been started by an agent.
func mark(p *audit.Process, environment []byte) {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		name, value, _ := bytes.Cut(variable, []byte("="))
		isOwn := func() bool { return len(value) > maxMarkBytes || os.Getenv(string(name)) == string(value) }
		switch string(name) {
		case "CODEX_TOOL_CALL_ID", CallVariable:
			if !isOwn() {
				p.Call = string(value)
			}
		case "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "GEMINI_SESSION_ID":
			if !isOwn() {
				p.Conversation = string(value)
			}
		case "HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME":
			if !isOwn() && len(value) > 0 && !passedDown(p, string(value)) {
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
