package claude

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A turn follows the main agent's replies. Each block of a reply has a row of its own.
type turn struct {
	asked time.Time
	// reply is the id of the latest, and usesTools says that it does not end the turn.
	reply     string
	usesTools bool
	closings  []closing
}

// A closing is a message that ends a turn, unless its reply goes on to use a tool.
type closing struct {
	client.Message
	reply string
}

func (r *reader) message(row *row) {
	m := &row.Message.fields
	reply := cmp.Or(m.ID, strconv.Itoa(row.number))
	if row.Type == "assistant" && row.ofSubagent() == r.Subagent && reply != r.turn.reply {
		r.turn.reply = reply
		r.turn.usesTools = false
		r.stop = stop{firstRun: len(r.HookRuns)}
		r.plan.lastedUntil(row.Timestamp)
	}
	for i := range m.Content {
		switch b := &m.Content[i]; {
		case b.Type == "tool_use":
			r.use(row, b)
			if !row.ofSubagent() {
				r.turn.useTool()
			}
		case b.Type == "tool_result":
			r.result(row, b)
		case b.Type != "text":
		case row.Type == "user":
			r.userText(row, string(b.Text))
		case m.Model == "<synthetic>": // the client's own words, such as an error's
		case !row.ofSubagent() && !r.turn.usesTools:
			message := client.Message{Text: string(b.Text), Asked: r.turn.asked, Time: row.Timestamp, Row: row.number}
			r.turn.closings = append(r.turn.closings, closing{message, r.turn.reply})
		}
	}
}

// useTool forgets what the latest reply said, since that does not end the turn.
func (t *turn) useTool() {
	t.usesTools = true
	for len(t.closings) > 0 && t.closings[len(t.closings)-1].reply == t.reply {
		t.closings = t.closings[:len(t.closings)-1]
	}
}

// userText takes the text of a user row.
func (r *reader) userText(row *row, text string) {
	switch {
	case row.Origin.fields.Kind == "task-notification":
		r.notification(text, row.Timestamp)
	case bool(row.IsMeta || row.IsSynthetic):
		r.stopFeedback(row, text)
	case bool(row.IsSummary) || row.ofSubagent() != r.Subagent:
	default:
		r.turn.asked = row.Timestamp
		if r.Prompt == "" {
			r.Prompt = asTyped(text)
		}
	}
}

// asTyped undoes the client's markup of a slash command.
func asTyped(prompt string) string {
	if name := tag(prompt, "command-name"); name != "" && strings.HasPrefix(prompt, "<command-") {
		return strings.TrimSpace(name + " " + tag(prompt, "command-args"))
	}
	return prompt
}

// tag returns the content of the first element of that name.
func tag(markup, name string) string {
	_, rest, _ := strings.Cut(markup, "<"+name+">")
	if content, _, closed := strings.Cut(rest, "</"+name+">"); closed {
		return content
	}
	return ""
}
