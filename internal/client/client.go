// Package client is roguard's one model of an agent client, such as Claude Code: where it keeps its files, and
// what its calls, refusals and controls are. Each client has a package below this one, and a line in registry.
package client

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"time"
)

// A Client describes an agent client. Name, Title, Program and Protected are enough to guard it. Every other
// field may be left out, and so may each of the three parts at the end.
type Client struct {
	// Name is for the command line and for its folder within a run's, such as "claude". Title is for prose.
	Name, Title string
	// Program is its command's usual name, and Package its name on npm.
	Program, Package string
	// Protected are the names in a project that steer it, or that it runs. No broad allow rule makes them
	// writable, at any depth. Each is in lower case and begins with a dot.
	Protected []string
	Variables Variables

	// Worktrees are the folders in a project in which it makes worktrees, and StateWorktrees the one in StateFolder.
	Worktrees      []string
	StateWorktrees string
	// WorktreeInclude is the project's list of the ignored files that it copies into a new one.
	WorktreeInclude string
	// RemovesWorktrees says that it takes one apart by itself, and has no tool that removes a file.
	RemovesWorktrees bool

	// StateFolder is where it keeps its state, relative to the home folder. It may write there.
	// docs/clients/state.md says what the fields below come to. A pattern is as in the rules.
	StateFolder string
	// Settings are the names in StateFolder that steer later runs or run in them, and so stay read-only.
	// A folder's name ends in a slash.
	Settings []string
	// Logins are the names in StateFolder that hold its user's tokens and keys.
	Logins []string
	// Private are further names that no command may change. These and Logins cover all that begins with them.
	Private []string
	// Records are patterns for its conversations, which it only adds to.
	Records []string
	// Memory is a pattern for the folder in which it keeps notes on a project.
	// MemoryOf returns that folder for the project in dir. folder is State.Folder, and the result is relative to it.
	Memory   string
	MemoryOf func(folder, dir string) string
	// ForHooks are patterns for what it has its hooks write.
	ForHooks []string
	// Upkeep are patterns for what it writes among Settings of its own accord. Refusing it that is routine.
	Upkeep []string
	// Databases is a pattern for the SQLite databases that all its running copies share.
	Databases string
	// Blanks has the content that sets nothing, for those of Settings that are made where no gate covers them.
	Blanks map[string]string
	// ProfileSuffix ends the names of further settings in StateFolder, which the user chooses.
	ProfileSuffix string
	// Data are folders that the programs which it starts must write, even if they lie within Settings.
	Data []string
	// ConfigFile is a JSON file in the home folder that it rewrites at every start, unless Variables.Folder is set.
	ConfigFile string
	// Service describes its background process, for the user with this id. folder is State.Folder.
	Service func(launch Launch, folder string, uid int) Service

	// KeepsHooksInSession says that it starts a new session for each tool call, but none for a hook.
	KeepsHooksInSession bool

	// Temporaries are regular expressions for the names that it draws at random to save a file through.
	// The group in each is that file's name.
	Temporaries []string
	// MakesMountPoint reports whether a process is the client, making name as a mount point for its sandbox.
	MakesMountPoint func(exe string, argv []string, name string) bool
	// IsOwnName is behind Keeps, and UnwrapShell behind ShellCommand.
	IsOwnName   func(name string) bool
	UnwrapShell func(argv []string) (command string, ok bool)
	// FailedServers returns what each MCP server printed that did not start for a conversation, by its name.
	FailedServers func(launch Launch, conversation string, since time.Time) map[string]string

	Transcripts Transcripts
	Controls    Controls
	Hooks       Hooks
}

// Variables are the names of a client's environment variables.
type Variables struct {
	// Call and Conversation hold the ids of what one of its processes works for.
	Call, Conversation string
	// Folder moves its state folder. Home instead takes the place of HOME, above that folder.
	Folder, Home string
	// Temp names a temporary folder of its own.
	Temp string
	// Keys are those that may hold its key or token.
	Keys []string
	// Project are those that give its hooks the project's folder.
	Project []string
	// Plugin is set for what a plugin has it run.
	Plugin string
}

// Moving returns the variable that moves the state folder, in either way.
func (v Variables) Moving() string { return cmp.Or(v.Folder, v.Home) }

// ForHooks returns what the client adds to the environment of a hook in dir, as NAME=value.
func (v Variables) ForHooks(dir string) (environment []string) {
	for _, name := range v.Project {
		environment = append(environment, name+"="+dir)
	}
	return environment
}

// Transcripts is the part of a client that says what its agent did.
type Transcripts interface {
	// Conversations lists those that were written to since the given time and may have
	// been held in the launch's folder, below it or above it. They may be anyone's.
	Conversations(launch Launch, since time.Time) []Conversation
	// Read parses one transcript, on any machine. It returns ErrNotTranscript if the format is another.
	Read(io.Reader) (*Transcript, error)
}

// ErrNotTranscript is the error for a file in another format.
var ErrNotTranscript = errors.New("not a transcript")

// Controls is the part of a client that says what its settings are meant to forbid.
type Controls interface {
	// Snapshot reads the settings that a client launched like this would use.
	Snapshot(Launch) Snapshot
	// Setup interprets the files of a Snapshot, which may be none, on any machine.
	Setup(settings []File) Setup
}

// Hooks is the part of a client that lets roguard talk to its agent.
type Hooks interface {
	Dialect() Dialect
	// Wire has the client that the launch starts call roguard's own hook. It never switches off a check of trust.
	Wire(Launch, OwnHook) Wiring
}

// Snapshot is empty for a client without Controls.
func (c *Client) Snapshot(launch Launch) Snapshot {
	if c.Controls == nil {
		return Snapshot{}
	}
	return c.Controls.Snapshot(launch)
}

// Setup is empty for a client without Controls.
func (c *Client) Setup(settings []File) Setup {
	if c.Controls == nil {
		return Setup{}
	}
	return c.Controls.Setup(settings)
}

// Keeps reports whether name, relative to the project, is one that the client
// or its sandbox writes of its own accord. It never covers source or settings.
func (c *Client) Keeps(name string) bool { return c.IsOwnName != nil && c.IsOwnName(name) }

// ShellCommand returns the tool call's command, if argv is a shell that the client started for one.
func (c *Client) ShellCommand(argv []string) (command string, ok bool) {
	if c.UnwrapShell == nil {
		return "", false
	}
	return c.UnwrapShell(argv)
}

// State is where one launch of a client keeps things outside the project. A path that it lacks is "".
type State struct {
	*Client
	Folder, Config, Temp string
}

// State resolves StateFolder, ConfigFile and Variables.Temp in the launch's environment.
func (c *Client) State(launch Launch) State {
	state := State{Client: c, Temp: launch.Folder(c.Variables.Temp, "")}
	if moved := launch.Folder(c.Variables.Folder, ""); moved != "" {
		state.Folder = moved
		return state
	}
	home := launch.Folder(c.Variables.Home, ".")
	if home != "" && c.StateFolder != "" {
		state.Folder = filepath.Join(home, c.StateFolder)
	}
	if home != "" && c.ConfigFile != "" {
		state.Config = filepath.Join(home, c.ConfigFile)
	}
	return state
}

// A Service is a background process to which a client may hand its work. One that
// was started outside a run would do that work outside the guard.
type Service struct {
	// Env has the variables, as NAME=value, that keep the client from using it.
	Env []string
	// Folders hold its sockets and queues.
	Folders []string
}
