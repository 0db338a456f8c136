package audit

// An Actor is the part that a process plays in a run. The gate decides by it about a client's state and
// a hook's files. It is not logged: the rule of each event says what followed from it.
type Actor struct {
	Role Role
	// Client is the name of the client that the process is, for AsClient and AsGuest.
	Client string
}

// A Role is a kind of Actor.
type Role uint8

// The roles.
const (
	// AsCommand is all that is not known to be more: a tool call, an MCP server, a script or a check.
	AsCommand Role = iota
	// AsClient is a client that roguard or a script has started, and the processes through which it launches itself.
	AsClient
	// AsGuest is a command that runs an installed client.
	AsGuest
	// AsHook is one of the user's hooks, as a client started it, and its descendants.
	AsHook
)
