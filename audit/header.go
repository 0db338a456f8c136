package audit

import "time"

// Tier is the way in which the guard was put in place.
type Tier string

// The tiers.
const (
	// TierNamespace is a mount that only the wrapped command sees, and cannot remove.
	TierNamespace Tier = "namespace"
	// TierShared is a mount that all can see, with the wrapped command confined by Landlock, or on macOS by Seatbelt.
	TierShared Tier = "shared"
	// TierMount is the mount alone: it binds whoever comes through the path.
	TierMount Tier = "mount"
)

// A Header is the first record of a log: what was guarded, and how.
type Header struct {
	// ID and Started are set by Create.
	ID      string    `json:"run,omitempty"`
	Started time.Time `json:"-"`
	// Dir is the guarded folder, and Mountpoint where it was served.
	Dir        string `json:"dir,omitempty"`
	Mountpoint string `json:"mountpoint,omitempty"`
	// Roots are all the guarded folders, with Dir first. If there are none, Create takes Dir alone, with a scan.
	Roots []Root `json:"roots,omitempty"`
	// Worktrees are the tops of the repository's linked worktrees in the scanned roots, named as Root describes.
	// A reader adds those that the run has made.
	Worktrees []string `json:"worktrees,omitempty"`
	// Home is the command's home folder, with symbolic links resolved. It need not be one of the Roots.
	Home string `json:"home,omitempty"`
	Tier Tier   `json:"tier,omitempty"`
	// Command is the wrapped command, if there was one.
	Command []string `json:"command,omitempty"`
	Rules   []Rule   `json:"rules,omitempty"`
	// Requirements are the commands that must exit 0 when the wrapped one has ended.
	Requirements []string `json:"require,omitempty"`
	Observe      bool     `json:"observe,omitempty"`
	NoProtect    bool     `json:"no_protect,omitempty"`
	// Terminal says that standard input was a terminal, so that someone may have been working beside the run.
	Terminal bool `json:"terminal,omitempty"`
	// Outside lists what the command may write outside Dir, which is "/" for
	// everything, and Hidden the sockets that it may not use.
	Outside []string `json:"outside,omitempty"`
	Hidden  []string `json:"hidden,omitempty"`
	// Unwatched lists what lies in a root, but is reached without passing the gate, besides what is in Outside.
	Unwatched []string `json:"unwatched,omitempty"`
	// Credentials says whose were found and hidden, and Withheld names the variables that the command did not get.
	Credentials []string `json:"credentials,omitempty"`
	Withheld    []string `json:"withheld,omitempty"`
	// SSHAgent says that the command could use the user's SSH agent.
	SSHAgent bool `json:"ssh_agent,omitempty"`
	// Landlock is the version of the kernel's Landlock ABI, if a command was confined.
	Landlock int `json:"landlock,omitempty"`
	// MaxLog is the cap on the log's size in bytes, or 0 for none. See Overflow.
	MaxLog int64 `json:"max_log,omitempty"`
	// Limits says what this run does not cover, and Warnings what looked wrong at its start.
	Limits   []string `json:"limits,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}
