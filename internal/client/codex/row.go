package codex

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A row is a line of a rollout, cut to what is read.
type row struct {
	Time    time.Time `json:"timestamp"`
	Ordinal int       `json:"ordinal"`
	Type    string    `json:"type"`
	Payload payload   `json:"payload"`

	number int
}

func (r *row) started() time.Time { return r.timeOr(r.Payload.Started) }
func (r *row) ended() time.Time   { return r.timeOr(r.Payload.Completed) }

func (r *row) timeOr(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return r.Time
	}
	return time.UnixMilli(milliseconds).UTC()
}

// A payload has the fields of every kind, so that a line is decoded once.
type payload struct {
	Type string `json:"type"`

	// session_meta
	ID         string `json:"id"`
	Session    string `json:"session_id"`
	Parent     string `json:"parent_thread_id"`
	ForkedFrom string `json:"forked_from_id"`
	// OwnRowsFrom is the ordinal after a subagent's copy of its parent's rows.
	OwnRowsFrom int    `json:"subagent_history_start_ordinal"`
	Cwd         string `json:"cwd"`

	// turn_context
	Approval jsontext.Value `json:"approval_policy"`
	Sandbox  sandboxPolicy  `json:"sandbox_policy"`
	Profile  profile        `json:"permission_profile"`

	// world_state
	State struct {
		Permissions struct {
			Approved [][]string `json:"approved_command_prefixes"`
		} `json:"permissions"`
	} `json:"state"`

	// Calls and their results
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Arguments string `json:"arguments"`
	Input     string `json:"input"`
	Output    output `json:"output"`

	// item_completed
	Item      item  `json:"item"`
	Started   int64 `json:"started_at_ms"`
	Completed int64 `json:"completed_at_ms"`

	// user_message, which older versions write, and task_complete
	Message     string `json:"message"`
	LastMessage string `json:"last_agent_message"`
}

func (p *payload) conversation() string { return cmp.Or(p.Session, p.ID) }

// An item is the client's own record of something that it did.
type item struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Status string `json:"status"`

	Command  []string `json:"command"`
	Cwd      string   `json:"cwd"`
	ExitCode *int     `json:"exit_code"`
	Output   excerpt  `json:"aggregated_output"`
	// Source is "user_shell" for a command that the user typed.
	Source string `json:"source"`

	Changes map[string]struct {
		MovedTo string `json:"move_path"`
	} `json:"changes"`

	Server string `json:"server"`
	Tool   string `json:"tool"`

	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	// Fragments has what each of the hooks objected with.
	Fragments []struct {
		Text string `json:"text"`
	} `json:"fragments"`
}

// The kinds of item that are calls.
const (
	commandItem = "CommandExecution"
	patchItem   = "FileChange"
	serverItem  = "McpToolCall"
)
