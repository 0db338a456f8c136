package claude

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/shell"
)

const maxLineBytes = 256 << 20

var byteOrderMark = []byte("\ufeff")

// A row is one line of a transcript. Rows are not in time order.
type row struct {
	Type        string    `json:"type"`
	SessionID   string    `json:"sessionId"`
	Timestamp   time.Time `json:"timestamp"`
	Cwd         string    `json:"cwd"`
	IsSidechain bool      `json:"isSidechain"`
	IsMeta      bool      `json:"isMeta"`
	Origin      struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	Message struct {
		ID      string `json:"id"`
		Content blocks `json:"content"`
	} `json:"message"`
	Permission struct {
		Decision   string `json:"decision"`
		ReasonCode string `json:"reasonCode"`
	} `json:"permissionDecision"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// A tool_use.
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	// A tool_result.
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   blocks `json:"content"`
}

// blocks is a list of blocks, or a string that stands for one block of text.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		return json.Unmarshal(data, (*[]block)(b))
	case '"':
		*b = blocks{{Type: "text"}}
		return json.Unmarshal(data, &(*b)[0].Text)
	}
	return nil
}

// Read implements harness.Harness.
func (Harness) Read(source io.Reader) (*harness.Transcript, error) {
	r := reader{calls: map[string]*harness.Call{}, usesTools: map[string]bool{}}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		r.number++
		r.line(bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), byteOrderMark)))
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d (a line may have %d MiB): %w", r.number+1, maxLineBytes>>20, err)
	}
	if !r.recognised {
		return nil, harness.ErrNotTranscript
	}
	for _, said := range r.said {
		if !r.usesTools[said.id] {
			r.Closings = append(r.Closings, said.Message)
		}
	}
	return &r.Transcript, nil
}

type reader struct {
	harness.Transcript
	number     int
	recognised bool
	calls      map[string]*harness.Call
	asked      time.Time
	said       []text
	usesTools  map[string]bool // by message id; such a message does not end the turn
}

type text struct {
	harness.Message
	id string
}

func (r *reader) line(line []byte) {
	if len(line) == 0 {
		return
	}
	var row row
	err := json.Unmarshal(line, &row)
	if row.Type != "user" && row.Type != "assistant" {
		// Rows of other types may reuse our field names for something else.
		if err != nil && !json.Valid(line) {
			r.Damaged++
		}
		return
	}
	if err != nil || row.Timestamp.IsZero() {
		r.Damaged++
		return
	}
	r.recognised = r.recognised || row.SessionID != "" || row.Cwd != ""
	if row.Cwd != "" && !slices.Contains(r.Dirs, row.Cwd) {
		r.Dirs = append(r.Dirs, row.Cwd)
	}
	for _, b := range row.Message.Content {
		r.block(&row, &b)
	}
}

func (r *reader) block(row *row, b *block) {
	message := cmp.Or(row.Message.ID, fmt.Sprint("row ", r.number))
	switch {
	case b.Type == "tool_use":
		r.usesTools[message] = true
		if r.calls[b.ID] == nil {
			call := newCall(row, b, r.number)
			r.calls[b.ID], r.Calls = call, append(r.Calls, call)
		}
	case b.Type == "tool_result":
		if call := r.calls[b.ToolUseID]; call != nil {
			call.End, call.Failed, call.Refusal = row.Timestamp, b.IsError, refusalOf(call, row, b)
		}
	case b.Type != "text" || row.IsSidechain:
	case row.Type == "assistant":
		r.said = append(r.said, text{harness.Message{Text: b.Text, Asked: r.asked, Time: row.Timestamp, Row: r.number}, message})
	case !row.IsMeta && row.Origin.Kind != "task-notification":
		r.asked = row.Timestamp
	}
}

var actions = map[string]harness.Action{
	"Read": harness.ReadFile, "Bash": harness.RunShell,
	"Edit": harness.WriteFile, "MultiEdit": harness.WriteFile, "Write": harness.WriteFile, "NotebookEdit": harness.WriteFile,
}

func newCall(row *row, b *block, number int) *harness.Call {
	call := &harness.Call{ID: b.ID, Tool: b.Name, Start: row.Timestamp, Row: number}
	var input struct {
		FilePath     string `json:"file_path"`
		NotebookPath string `json:"notebook_path"`
		Command      string `json:"command"`
	}
	// Input that a model got wrong makes a call that did nothing we know of.
	if json.Unmarshal(b.Input, &input) != nil {
		return call
	}
	switch file, action := cmp.Or(input.FilePath, input.NotebookPath), actions[b.Name]; {
	case action == harness.RunShell:
		call.Action, call.Command = action, input.Command
	case action != harness.Other && file != "":
		call.Action, call.Path = action, absolute(row.Cwd, file)
	}
	return call
}

var blockedTarget = regexp.MustCompile(`^\S+ to '(/.*)' was blocked by a deny rule`)

// refusalOf goes by permissionDecision, since toolDenialKind mislabels hooks and modes.
func refusalOf(call *harness.Call, row *row, result *block) *harness.Refusal {
	if row.Permission.Decision != "reject" {
		return nil
	}
	refusal := &harness.Refusal{}
	switch code := row.Permission.ReasonCode; {
	case strings.HasPrefix(code, "rule:"):
		refusal.By = harness.DenyRule
	case strings.HasPrefix(code, "hook:"):
		refusal.By = harness.Hook
	}
	if call.Action == harness.WriteFile {
		refusal.Writes = []string{call.Path}
	}
	for _, b := range result.Content {
		if match := blockedTarget.FindStringSubmatch(b.Text); match != nil {
			refusal.Writes = append(refusal.Writes, match[1])
		}
	}
	inPlace := true // a cd makes relative paths uncertain
	for _, command := range shell.Commands(call.Command) {
		inPlace = inPlace && !slices.Contains(command.Argv, "cd")
		for _, word := range slices.Concat(command.Argv, command.Writes) {
			if file := absolute(row.Cwd, word); inPlace && slices.Contains(command.Writes, word) {
				refusal.Writes = append(refusal.Writes, file)
			} else {
				refusal.Mentions = append(refusal.Mentions, file)
			}
		}
	}
	return refusal
}
