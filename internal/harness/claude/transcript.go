package claude

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/paths"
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
	Permission permission `json:"permissionDecision"`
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
	r := reader{results: map[string]result{}, usesTools: map[string]bool{}}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		r.number++
		r.line(bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), byteOrderMark)))
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than %d MiB", r.number+1, maxLineBytes>>20)
	} else if err != nil {
		return nil, err
	}
	if !r.recognised {
		return nil, harness.ErrNotTranscript
	}
	for _, call := range r.Calls {
		res := r.results[call.ID]
		call.End, call.Failed, call.Refusal = res.at, res.failed, res.refusalOf(call)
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
	results    map[string]result // by call id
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
		r.Calls = append(r.Calls, newCall(row, b, r.number))
	case b.Type == "tool_result":
		res := result{at: row.Timestamp, failed: b.IsError, cwd: row.Cwd, permission: row.Permission}
		if res.refused() && len(b.Content) > 0 {
			res.text = b.Content[0].Text
		}
		r.results[b.ToolUseID] = res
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
		call.Action, call.Path = action, paths.Absolute(row.Cwd, file)
	}
	return call
}
