package claude

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
)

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
	Stderr   text    `json:"stderr"`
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

// Rows of different types, and different tools' inputs, use one key for values of
// different shapes. These types skip a shape that is not theirs.

// A text is a JSON string.
type text string

func (t *text) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	return client.DecodeIf(in, '"', (*string)(t))
}

// A boolean is true or false.
type boolean bool

func (t *boolean) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	return client.DecodeIf(in, 't', (*bool)(t))
}

// An object has fields if it is present.
type object[Fields any] struct {
	present bool
	fields  Fields
}

func (o *object[Fields]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	o.present = in.PeekKind() == '{'
	return client.DecodeIf(in, '{', &o.fields)
}

// blocks is a list of blocks, or a string that stands for one block of text.
type blocks []block

func (b *blocks) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '"' {
		*b = blocks{{Type: "text"}}
		return json.UnmarshalDecode(in, &(*b)[0].Text)
	}
	return client.DecodeIf(in, '[', (*[]block)(b))
}

// An excerpt is what matters of a text that may be huge, such as a command's output.
type excerpt struct {
	head string
	end  client.Output
	// readOnly says that it has the error of a read-only filesystem, anywhere.
	readOnly bool
}

const headBytes = 8 << 10

func (e *excerpt) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() == '[' {
		var parts []object[struct {
			Text excerpt `json:"text"`
		}]
		err := json.UnmarshalDecode(in, &parts)
		if len(parts) > 0 {
			*e = parts[0].fields.Text
		}
		return err
	}
	raw, err := in.ReadValue()
	if err == nil && raw.Kind() == '"' {
		head, _ := jsontext.AppendUnquote(nil, raw[:min(len(raw), headBytes)]) // a cut string gives what it has
		e.head = string(head)
		e.end = client.OutputOfJSON(raw)
		e.readOnly = hasReadOnlyError(raw)
	}
	return err
}

// hasReadOnlyError looks for the words as programs print them, after a colon or an error's number.
func hasReadOnlyError(output []byte) bool {
	has := func(words string) bool { return bytes.Contains(output, []byte(words)) }
	const end = "-only file system" // most outputs lack it, and so are searched once
	return has(end) && (has(": Read"+end) || has(": read"+end) || has("] Read"+end))
}
