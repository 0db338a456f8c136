package claude

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/roguard/roguard/internal/client"
)

const streamOmits = "hooks that crashed, timed out or objected after a call, and goals"

// preamble has the types of which any number may come before the conversation.
var preamble = []string{"summary", "file-history-snapshot"}

// Read implements client.Transcripts. It takes a transcript, or the output of --output-format stream-json.
func (transcripts) Read(source io.Reader) (*client.Transcript, error) {
	r := &reader{sniffer: client.Sniffer{Source: source}, calls: map[string]*call{}}
	if err := client.EachLine(&r.sniffer, r.line); err != nil {
		return nil, err
	}
	if !r.sniffer.Recognised {
		return nil, client.ErrNotTranscript
	}
	r.finishCalls()
	r.noteGaps()
	for _, c := range r.turn.closings {
		r.Closings = append(r.Closings, c.Message)
	}
	r.Controls = r.plan.controls(r.made)
	return new(r.Transcript), nil // a copy, so that the reader can be freed
}

type reader struct {
	client.Transcript
	sniffer client.Sniffer
	// version is the one that wrote the latest row.
	version version

	// dir and sandboxed are from the start of a stream, whose other rows do not tell.
	dir       string
	sandboxed bool

	// calls has what any row said of a call, by its id, and made the calls in their order.
	calls map[string]*call
	made  []*call
	turn  turn
	stop  stop
	plan  plan
}

func (r *reader) line(number int, line []byte) {
	row := row{number: number}
	err := client.Decode(line, &row)
	if row.Timestamp.IsZero() {
		row.Timestamp = row.WrittenAt
	}
	switch {
	case err != nil && client.IsDamaged(line, isMessage), err == nil && isMessage(row.Type) && row.Timestamp.IsZero():
		r.Damaged = append(r.Damaged, number)
	case err == nil:
		r.take(&row)
	}
	if !slices.Contains(preamble, row.Type) {
		r.sniffer.Foreign++
	}
}

func isMessage(rowType string) bool { return rowType == "user" || rowType == "assistant" }

func (r *reader) take(row *row) {
	switch row.Type {
	case "call-started":
		r.callWithID(string(row.StartedCall)).started = row.Timestamp
		return
	case "queue-operation":
		r.notification(row.Content.head, row.Timestamp)
	case "user", "assistant":
		r.takeContext(row)
		r.message(row)
	case "attachment":
		r.takeContext(row)
		r.attachment(row, &row.Attachment.fields)
	case "system":
		r.takeContext(row)
		r.system(row)
	default:
		return
	}
	r.sniffer.Recognised = r.sniffer.Recognised || cmp.Or(row.Session, row.Streamed, row.Cwd) != ""
}

// takeContext notes where and when the conversation was held.
func (r *reader) takeContext(row *row) {
	if r.Began.IsZero() {
		r.Began = row.Timestamp
		r.Subagent = bool(row.IsSidechain)
	}
	r.Conversation = cmp.Or(r.Conversation, string(row.Session), string(row.Streamed))
	r.version = cmp.Or(version(row.Version), version(row.StreamVersion), r.version)
	if row.Streamed != "" && row.Session == "" {
		r.Omits = streamOmits
	}
	if row.Cwd != "" && string(row.Cwd) != r.dir {
		r.dir = string(row.Cwd)
		if !slices.Contains(r.Dirs, r.dir) {
			r.Dirs = append(r.Dirs, r.dir)
		}
	}
	if row.Mode != "" && !row.ofSubagent() {
		r.plan.mode(row)
	}
}

func (r *reader) attachment(row *row, a *attachment) {
	switch a.Type {
	case "queued_command":
		r.notification(a.Prompt.head, row.Timestamp)
	case "goal_status":
		r.goalStatus(row, a)
	case "plan_mode":
		if !row.ofSubagent() {
			r.plan.enter(row, string(a.PlanFile))
		}
	case "plan_mode_exit":
		r.plan.leave()
	default:
		r.hookAttachment(row, a)
	}
}

func (r *reader) system(row *row) {
	switch row.Subtype {
	case "init":
		r.sandboxed = bool(row.SandboxEnabled)
		r.turn.asked = row.Timestamp
	case "task_notification":
		r.taskEnded(string(row.NotifiedCall), string(row.Summary), row.Timestamp)
	case "stop_hook_summary":
		r.stopSummary(row)
	case "informational":
		r.override(row)
	}
}

// tick is the step of a transcript's clock.
const tick = time.Millisecond
