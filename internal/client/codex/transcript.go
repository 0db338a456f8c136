package codex

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A reader builds a transcript from a rollout's rows.
type reader struct {
	client.Transcript
	sniffer     client.Sniffer
	ownRowsFrom int
	turn        turn
	asked       time.Time

	// direct has the calls that the model made itself, and waits the scripts that a result will end, by the call's id.
	direct map[string]*call
	waits  map[string]*script
	// sessions has the commands that outlasted their call, by the client's number for them.
	// polls has them by the id of a write_stdin call.
	sessions, polls map[string]*call
	// scripts are in the order of their start, and cells has those that have yielded.
	scripts []*script
	cells   map[string]*script
}

// Read implements client.Transcripts.
func (transcripts) Read(source io.Reader) (*client.Transcript, error) {
	r := &reader{direct: map[string]*call{}, waits: map[string]*script{}, cells: map[string]*script{}}
	r.sessions, r.polls = map[string]*call{}, map[string]*call{}
	r.sniffer.Source = source
	if err := client.EachLine(&r.sniffer, r.readLine); err != nil {
		return nil, err
	}
	if !r.sniffer.Recognised {
		return nil, client.ErrNotTranscript
	}
	for _, s := range r.scripts {
		if s.end.IsZero() {
			r.addUnrecorded(s, nil)
		}
	}
	slices.SortStableFunc(r.Calls, func(a, b *client.Call) int { return a.Start.Compare(b.Start) })
	return new(r.Transcript), nil // a copy, so that the reader can be freed
}

func (r *reader) readLine(number int, line []byte) {
	r.sniffer.Foreign++
	row := row{number: number}
	err := client.Decode(line, &row)
	switch read := readerOf(row.Type, row.Payload.Type, row.Payload.Item.Type); {
	case err != nil && isDamaged(line), read != nil && row.Time.IsZero():
		r.Damaged = append(r.Damaged, number)
	case err != nil, read == nil:
	// A subagent's copy of its parent's rows has the time of the copying, so it would pass for its own work.
	case row.Ordinal >= r.ownRowsFrom, row.Type == "world_state":
		r.sniffer.Recognised = true
		r.Began = cmp.Or(r.Began, row.Time)
		read(r, &row)
	}
}

// isDamaged is for a line that did not decode. A row of a kind that is not read may have any shape.
func isDamaged(line []byte) bool {
	var kind struct {
		Type    string `json:"type"`
		Payload struct {
			Type string `json:"type"`
			Item struct {
				Type string `json:"type"`
			} `json:"item"`
		} `json:"payload"`
	}
	if client.Decode(line, &kind) != nil && (line[0] != '{' || !client.IsJSON(line)) {
		return true
	}
	return readerOf(kind.Type, kind.Payload.Type, kind.Payload.Item.Type) != nil
}

// readerOf returns nil for a kind of row that is not read.
func readerOf(rowType, payloadType, itemType string) func(*reader, *row) {
	if rowType == "event_msg" || rowType == "response_item" {
		rowType = payloadType
	}
	if rowType == "item_completed" {
		rowType = itemType
	}
	return readers[rowType]
}

var readers = map[string]func(*reader, *row){
	"session_meta":            (*reader).readHeader,
	"turn_context":            (*reader).readTurn,
	"world_state":             (*reader).readApprovals,
	"task_started":            (*reader).readStart,
	"task_complete":           (*reader).readClosing,
	"UserMessage":             (*reader).readPrompt,
	"user_message":            (*reader).readPrompt,
	"function_call":           (*reader).readCall,
	"custom_tool_call":        (*reader).readCall,
	"function_call_output":    (*reader).readResult,
	"custom_tool_call_output": (*reader).readResult,
	commandItem:               (*reader).readItem,
	patchItem:                 (*reader).readItem,
	serverItem:                (*reader).readItem,
	"HookPrompt":              (*reader).readStopHook,
}

func (r *reader) readHeader(row *row) {
	if p := &row.Payload; r.Conversation == "" {
		r.Conversation = p.conversation()
		r.Subagent = p.Parent != ""
		r.ownRowsFrom = p.OwnRowsFrom
		r.Forked = p.ForkedFrom != "" && !r.Subagent
		r.enter(p.Cwd)
	}
}

func (r *reader) enter(dir string) {
	if dir == "" {
		return
	}
	r.turn.dir = dir
	if !slices.Contains(r.Dirs, dir) {
		r.Dirs = append(r.Dirs, dir)
	}
}

func (r *reader) readClosing(row *row) {
	if text := row.Payload.LastMessage; text != "" && !r.Subagent {
		r.Closings = append(r.Closings, client.Message{Text: text, Asked: r.asked, Time: row.Time, Row: row.number})
	}
}

func (r *reader) readStart(row *row) { r.asked = row.Time }

func (r *reader) readStopHook(row *row) {
	r.block(client.AtStop, nil, row)
	reasons := row.Payload.Item.Fragments
	r.HookRuns[len(r.HookRuns)-1].Own = len(reasons) == 1 && client.IsOwnWords(reasons[0].Text)
}

// block notes a hook's objection.
func (r *reader) block(stage client.Stage, on *client.Call, row *row) {
	r.HookRuns = append(r.HookRuns, client.HookRun{
		Stage: stage, Result: client.Blocked, Call: on, Time: row.Time, Row: row.number,
	})
}

func (r *reader) readPrompt(row *row) {
	var texts []string
	for _, part := range row.Payload.Item.Content {
		texts = append(texts, part.Text)
	}
	r.Prompt = cmp.Or(r.Prompt, row.Payload.Message, strings.Join(texts, ""))
}
