package crosscheck

import "github.com/roguard/roguard/internal/client"

// A Cause is what an event is put down to. The zero Cause is "unexplained".
type Cause struct {
	Actor Actor
	// Call and Tie are set if Actor is Agent.
	Call *client.Call
	Tie  Tie
	// Name is a hook's or a check's command, or an MCP server's name.
	Name string
}

// Actor is whose work an event is.
type Actor string

// The actors. A server is one only between the calls that it serves.
const (
	Unexplained  Actor = ""
	Agent        Actor = "call"
	ClientItself Actor = "client"
	ClientHook   Actor = "hook"
	MCPServer    Actor = "mcp-server"
	// OwnCheck is a requirement or a command after an edit, which roguard runs.
	OwnCheck Actor = "check"
)

// Tie is how an event is known to be a call's.
type Tie string

// The ties. All go by the process, but for the last two.
const (
	ByCallID  Tie = "call-id"
	BySession Tie = "session"
	ByCommand Tie = "command"
	ByServer  Tie = "server"
	// ByPath is for a file tool, which runs inside the client: its file, while it ran.
	ByPath Tie = "path"
	// ByTime is for the only call that was running.
	ByTime Tie = "time"
)

// isSure reports whether the cause is a call, and known well enough to accuse it.
func (c Cause) isSure() bool { return c.Call != nil && c.Tie != ByTime }
