package gemini

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A reader follows a chat file, where a message is appended again whenever it changes.
// It ignores rewinds and patches: they change what the model remembers, not what happened.
type reader struct {
	client.Transcript
	recognised bool
	messages   map[string]bool
	calls      map[string]*client.Call
	plan       plan
	// asked is when the turn began. closing is the id of the model's text, if nothing has followed it.
	asked   time.Time
	closing string
	// resuming lasts from a resumption's row, which has no time, until its first prompt.
	resuming bool
}

// Read implements client.Transcripts.
func (transcripts) Read(source io.Reader) (*client.Transcript, error) {
	r := &reader{messages: map[string]bool{}, calls: map[string]*client.Call{}, plan: plan{mode: asLaunched}}
	if err := client.EachLine(source, r.line); err != nil {
		return nil, err
	}
	if !r.recognised {
		return nil, client.ErrNotTranscript
	}
	r.Controls = r.plan.periods
	if r.Subagent {
		// Its id is its own, and only its folder names its parent, whose mode it works in.
		r.Closings = nil
		r.Conversation = ""
		r.Controls = nil
		for _, call := range r.Calls {
			call.Mode = ""
		}
	}
	return new(r.Transcript), nil // a copy, so that the reader can be freed
}

func (r *reader) line(number int, line []byte) {
	row := row{number: number}
	switch err := client.Decode(line, &row); {
	case err != nil:
		if client.IsDamaged(line, isMessage) {
			r.Damaged = append(r.Damaged, number)
		}
	case isMessage(row.Type) && (row.ID == "" || row.Timestamp.IsZero()):
		r.Damaged = append(r.Damaged, number)
	case isMessage(row.Type):
		r.message(&row)
	case row.SessionID != "" && row.ProjectHash != "":
		r.recognised = true
		r.Conversation = row.SessionID
		r.DirHash = row.ProjectHash
		r.Began = row.StartTime
		r.Subagent = row.Kind == "subagent"
		r.takeFolders(row.Directories)
	case row.Set.SessionID != "":
		r.closing = ""
		r.resuming = true
		r.plan.resume()
	}
}

func isMessage(kind string) bool { return kind == "user" || kind == "gemini" }

func (r *reader) message(row *row) {
	r.recognised = r.recognised || row.Type == "gemini"
	if !r.messages[row.ID] {
		r.messages[row.ID] = true
		r.takeText(row)
	}
	if len(row.ToolCalls) > 0 && r.closing == row.ID {
		r.Closings = r.Closings[:len(r.Closings)-1]
		r.closing = "" // it only led up to them
	}
	for i := range row.ToolCalls {
		r.toolCall(row, &row.ToolCalls[i])
	}
}

func (r *reader) takeText(row *row) {
	text := string(row.Content.text)
	followsClosing := r.closing != ""
	r.closing = ""
	switch {
	case text == "":
	case row.Type == "gemini":
		if !row.Content.inParts {
			r.closing = row.ID
			message := client.Message{Text: text, Asked: r.asked, Time: row.Timestamp, Row: row.number}
			r.Closings = append(r.Closings, message)
		}
	case strings.HasPrefix(text, "<session_context>"):
		r.takeFolders(workspaceOf(text))
	case text == "Please continue.", strings.HasPrefix(text, "System: "): // the client's own
	default:
		if followsClosing && !r.Subagent {
			r.HookRuns = append(r.HookRuns, client.HookRun{
				Stage:  client.AtStop,
				Result: client.Blocked,
				OrUser: true,
				Own:    client.IsOwnWords(text),
				Time:   row.Timestamp,
				Row:    row.number,
			})
		}
		if r.resuming {
			r.Resumed = append(r.Resumed, row.Timestamp)
			r.resuming = false
		}
		r.asked = row.Timestamp
		r.Prompt = cmp.Or(r.Prompt, text)
		r.plan.endPeriod()
	}
	r.plan.reached = row.Timestamp
}

func workspaceOf(context string) (dirs []string) {
	_, list, _ := strings.Cut(context, "**Workspace Directories:**\n")
	for line := range strings.Lines(list) {
		dir, ok := strings.CutPrefix(line, "  - ")
		if !ok {
			break
		}
		dirs = append(dirs, strings.TrimSuffix(dir, "\n"))
	}
	return dirs
}

// takeFolders believes a list only if it has the folder that the header's hash stands for.
func (r *reader) takeFolders(dirs []string) {
	at := slices.IndexFunc(dirs, func(dir string) bool {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(dir))) == r.DirHash
	})
	if at >= 0 && r.Dirs == nil {
		r.Dirs = slices.Concat(dirs[at:at+1], dirs[:at], dirs[at+1:])
	}
}
