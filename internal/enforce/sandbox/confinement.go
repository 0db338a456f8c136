package sandbox

import "github.com/roguard/roguard/audit"

// A Confinement says how a command is kept from going round the guard. The zero
// value is the strictest that the machine offers. docs/security.md has the promises.
type Confinement struct {
	// Tier is audit.TierNamespace, audit.TierShared, or "" for the first that works.
	Tier audit.Tier
	// OutsideWritable leaves the rest of the machine as it is, but for the runs'
	// folders, this program and Protect. Otherwise it is read-only, but for the
	// temporary and cache folders, State and Allow.
	OutsideWritable bool
	// Allow lists paths that may be written, and sockets that may be used. Each must exist.
	Allow []string
	State []State
	// Protect lists files that stay read-only whatever else is allowed.
	Protect []string
	// Services lists the folders through which programs reach a background service, unless Allow names them.
	// In the namespace tier the command gets empty ones of its own. In the other, their sockets are hidden.
	Services []string
	// PassEnv names variables that the command gets though they hold a well-known credential.
	PassEnv []string
	// User, if not nil, is whom the command runs as. It takes root.
	User *User
}

// State is a file or folder that the command's programs need to write.
type State struct {
	// Path is absolute. If it is missing it is made: as a file that holds Initial,
	// or if that is "" as a folder. Without a Path, only Except counts.
	Path, Initial string
	// Except lists what stays read-only, here or in any other writable path, unless Allow names it.
	Except []string
	// Exempt lists what is writable all the same within Except, unless it passes the gate. Each must exist.
	Exempt []string
	// UnlessGated leaves Path as it is if it lies in a root, whose gate then decides.
	UnlessGated bool
}

// A User is an account, by its numbers.
type User struct {
	UID, GID uint32
	Groups   []uint32
}
