package claude

import "time"

// A row is one line of a transcript, or of the stream that --output-format stream-json prints.
// The keys in snake case are the stream's.
type row struct {
	Type      string    `json:"type"`
	Subtype   text      `json:"subtype"`
	Timestamp time.Time `json:"timestamp"`
	WrittenAt time.Time `json:"written_at"`
	Session   text      `json:"sessionId"`
	Streamed  text      `json:"session_id"`
	Cwd       text      `json:"cwd"`
	Mode      text      `json:"permissionMode"`

	Version       text `json:"version"`
	StreamVersion text `json:"claude_code_version"`
	// Entrypoint is "cli" for a session on a terminal.
	Entrypoint text `json:"entrypoint"`

	IsSidechain boolean `json:"isSidechain"`
	ParentCall  text    `json:"parent_tool_use_id"`

	Message    object[message]    `json:"message"`
	Attachment object[attachment] `json:"attachment"`
	Content    excerpt            `json:"content"`

	// These mark a user row that the user did not write.
	IsMeta      boolean `json:"isMeta"`
	IsSynthetic boolean `json:"isSynthetic"`
	IsSummary   boolean `json:"isCompactSummary"`
	GoalNotMet  boolean `json:"goalNotMet"`
	Origin      object[struct {
		Kind text `json:"kind"`
	}] `json:"origin"`

	// These come with a call's result.
	Details        object[details]  `json:"toolUseResult"`
	StreamDetails  object[details]  `json:"tool_use_result"`
	Decision       object[decision] `json:"permissionDecision"`
	StreamDecision []struct {
		ID         string   `json:"id"`
		RefusedBy  string   `json:"refused_by"`
		Decision   decision `json:"permission_decision"`
		DenialKind string   `json:"non_execution_kind"`
	} `json:"tool_result_meta"`
	DenialKind text             `json:"toolDenialKind"`
	Rewritten  object[struct{}] `json:"executedInput"`
	Sandboxed  boolean          `json:"sandboxed"`

	StartedCall    text    `json:"toolUseId"`
	NotifiedCall   text    `json:"tool_use_id"`
	Summary        text    `json:"summary"`
	SandboxEnabled boolean `json:"sandbox_enabled"`
	StopHooks      []struct {
		Prompt string `json:"promptText"`
	} `json:"hookInfos"`

	number int
}

func (r *row) ofSubagent() bool { return bool(r.IsSidechain) || r.ParentCall != "" }

type message struct {
	ID      string `json:"id"`
	Model   string `json:"model"`
	Content blocks `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text text   `json:"text"`
	// A tool_use.
	ID    string        `json:"id"`
	Name  string        `json:"name"`
	Input object[input] `json:"input"`
	// A tool_result.
	CallID  string  `json:"tool_use_id"`
	IsError bool    `json:"is_error"`
	Content excerpt `json:"content"`
}

type input struct {
	FilePath     text    `json:"file_path"`
	NotebookPath text    `json:"notebook_path"`
	Command      text    `json:"command"`
	Unsandboxed  boolean `json:"dangerouslyDisableSandbox"`
	Durable      boolean `json:"durable"`
}

// details are a result's own fields. A subagent's transcript has none.
type details struct {
	FilePath     text `json:"filePath"`
	NotebookPath text `json:"notebook_path"`
	File         object[struct {
		Path text `json:"filePath"`
	}] `json:"file"`
	Task        text    `json:"backgroundTaskId"`
	Interrupted boolean `json:"interrupted"`
	// Excuse is why an exit status of 1 was not an error, such as grep's for no match.
	Excuse text `json:"returnCodeInterpretation"`
}

// A decision says whether the client let a call run, and why.
type decision struct {
	Decision   string `json:"decision"`
	Source     string `json:"source"`
	ReasonCode string `json:"reasonCode"`
}

type attachment struct {
	Type text `json:"type"`
	// A hook's.
	Event    text    `json:"hookEvent"`
	CallID   text    `json:"toolUseID"`
	Command  text    `json:"command"`
	Stdout   text    `json:"stdout"`
	TimedOut boolean `json:"timedOut"`
	Blocking object[struct {
		Reason  text `json:"blockingError"`
		Command text `json:"command"`
	}] `json:"blockingError"`
	// A goal's. Sentinel marks the user setting or clearing it.
	Condition text    `json:"condition"`
	Sentinel  boolean `json:"sentinel"`
	Met       boolean `json:"met"`
	Failed    boolean `json:"failed"`

	PlanFile text    `json:"planFilePath"`
	Prompt   excerpt `json:"prompt"`
}
