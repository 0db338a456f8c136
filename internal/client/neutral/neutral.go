// Package neutral reads roguard's own transcript format, by which any client
// can take part. docs/transcript-format.md specifies it.
package neutral

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/roguard/roguard/internal/client"
)

const version = 1

// Client stands for whichever one wrote the transcript. It is not in the registry, since it has no program.
var Client = client.Client{Name: "neutral", Transcripts: transcripts{}}

type transcripts struct{}

// Conversations implements client.Transcripts. There is no usual place for them: the user names the file.
func (transcripts) Conversations(client.Launch, time.Time) []client.Conversation { return nil }

// A stamp is what every row after the header has.
type stamp struct {
	Time time.Time `json:"time"`

	row int
}

type reader struct {
	client.Transcript
	calls map[string]*client.Call
	asked time.Time
}

// Read implements client.Transcripts.
func (transcripts) Read(source io.Reader) (*client.Transcript, error) {
	r := &reader{calls: map[string]*client.Call{}}
	refusal := client.ErrNotTranscript
	isFirst := true
	err := client.EachLine(source, func(row int, line []byte) {
		if isFirst {
			refusal = r.header(line)
			isFirst = false
		} else if refusal == nil && !r.line(row, line) {
			r.Damaged = append(r.Damaged, row)
		}
	})
	if err := cmp.Or(err, refusal); err != nil {
		return nil, err
	}
	r.matchHookRefusals()
	r.markEditHooks()
	return &r.Transcript, nil
}

func (r *reader) header(line []byte) error {
	// The version is read by itself, since a later one may change all the rest.
	var mark struct {
		Version *int `json:"roguard_transcript"`
	}
	var h struct {
		Dir string `json:"dir"`
	}
	switch err := client.Decode(line, &mark); {
	case mark.Version == nil:
		return client.ErrNotTranscript
	case err != nil || *mark.Version < 1:
		return errors.New("its first line must be JSON with a version from 1")
	case *mark.Version > version:
		return fmt.Errorf("it is in version %d of the transcript format, "+
			"and this roguard reads up to %d; upgrade roguard", *mark.Version, version)
	case client.Decode(line, &h) != nil || !filepath.IsAbs(h.Dir):
		return errors.New(`its first line must have an absolute "dir"`)
	}
	r.Dirs = []string{filepath.Clean(h.Dir)}
	return nil
}

// line returns false for a damaged one.
func (r *reader) line(row int, line []byte) bool {
	var kind struct {
		Type string `json:"type"`
	}
	if client.Decode(line, &kind) != nil {
		return false
	}
	switch kind.Type {
	case "prompt":
		return take(row, line, r.prompt)
	case "call":
		return take(row, line, r.call)
	case "result":
		return take(row, line, r.result)
	case "message":
		return take(row, line, r.message)
	case "control":
		return take(row, line, r.control)
	case "lift":
		return take(row, line, r.lift)
	case "hook":
		return take(row, line, r.hook)
	case "goal":
		return take(row, line, r.goal)
	}
	return kind.Type != ""
}

// take decodes only the keys of the row's own type, so that a later one may use them in its own way.
func take[Row any](row int, line []byte, use func(stamp, Row) bool) bool {
	var fields Row
	at := stamp{row: row}
	return client.Decode(line, &at) == nil && !at.Time.IsZero() &&
		client.Decode(line, &fields) == nil && use(at, fields)
}

type textRow struct {
	Text string `json:"text"`
}

func (r *reader) prompt(at stamp, _ struct{}) bool {
	r.asked = at.Time
	return true
}

func (r *reader) message(at stamp, row textRow) bool {
	r.Closings = append(r.Closings, client.Message{Text: row.Text, Asked: r.asked, Time: at.Time, Row: at.row})
	return true
}
