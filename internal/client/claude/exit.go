package claude

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// An ending is what a result's text says of a command.
type ending struct {
	status                  int
	hasStatus, inBackground bool
}

func endingOf(result *block) (e ending) {
	first, _, _ := strings.Cut(result.Content.head, "\n")
	if number, ok := strings.CutPrefix(first, "Exit code "); ok && result.IsError {
		status, err := strconv.Atoi(number)
		e.status = status
		e.hasStatus = err == nil
	}
	e.inBackground = strings.HasPrefix(first, "Command ") &&
		strings.Contains(first, "background") && strings.Contains(first, "ID: ")
	return e
}

func (c *call) exit() *client.Exit {
	switch r, d := &c.result, &c.result.details.fields; {
	case r.rewritten && c.rewrite == nil:
		return nil // another command ran
	case c.taskExit != nil:
		return c.taskExit
	case r.ending.hasStatus:
		return &client.Exit{Status: r.ending.status, Time: c.End}
	case c.End.IsZero(), c.Failed, bool(d.Interrupted), d.Task != "", r.ending.inBackground, c.Tool == "Monitor":
		return nil
	case d.Excuse != "":
		return &client.Exit{Status: 1, Time: c.End}
	case !r.details.present && mayBeExcused(c.Command):
		return nil
	}
	return &client.Exit{Time: c.End}
}

// mayBeExcused reports whether the client would call an exit status of 1 a success, as it does for grep's.
func mayBeExcused(script string) bool {
	commands := shell.Commands(script)
	if len(commands) == 0 {
		return true
	}
	last := commands[len(commands)-1].Argv
	return slices.ContainsFunc(last[:min(len(last), 2)], func(word string) bool {
		return slices.Contains([]string{"grep", "egrep", "fgrep", "rg", "find", "diff", "cmp"}, path.Base(word))
	}) || len(last) > 0 && (last[0] == "test" || last[0] == "[")
}

// notification takes a text that may announce the end of a background task.
func (r *reader) notification(text string, at time.Time) {
	if strings.HasPrefix(text, "<task-notification>") {
		r.taskEnded(tag(text, "tool-use-id"), tag(text, "summary"), at)
	}
}

// taskEnded reads the status from the end of the summary, since its start quotes the model.
func (r *reader) taskEnded(id, summary string, at time.Time) {
	words := strings.TrimSuffix(summary, ")")
	lead := strings.TrimRight(words, "0123456789")
	status, err := strconv.Atoi(words[len(lead):])
	if err != nil || !strings.HasSuffix(lead, "exit code ") && !strings.HasSuffix(lead, "(exit ") {
		return
	}
	// It is announced again when the model is told.
	if c := r.callWithID(id); c.taskExit == nil {
		c.taskExit = &client.Exit{Status: status, Time: at}
	}
}
