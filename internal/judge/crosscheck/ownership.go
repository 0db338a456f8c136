package crosscheck

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Concerns reports whether t has anything from run's time and roots.
func Concerns(run audit.Run, t *client.Transcript) bool {
	r, part := rootsOf(&run.Header), during(&run, t)
	hasHash := func(dir string) bool { return fmt.Sprintf("%x", sha256.Sum256([]byte(dir))) == t.DirHash }
	switch {
	case len(part.Calls)+len(part.Closings) == 0:
		return false
	case len(t.Dirs) == 0:
		return t.DirHash == "" || hasHash(run.Dir) || slices.ContainsFunc(r.workFolders(), hasHash)
	}
	return slices.ContainsFunc(t.Dirs, func(dir string) bool { return r.worksOn(dir) || paths.Within(r.first, dir) })
}

// Ownership is what a log says on whether some transcripts are of its run.
type Ownership struct {
	// Confirmed says that one of their calls caused an event while it ran, and Wrote that a file tool's did.
	Confirmed, Wrote bool
	// Missed says that a file tool wrote in the folder, and the log shows nothing of it.
	Missed bool
	// Untraced says that they have calls which no process of the run can have made.
	Untraced bool
	// Client is the process of the client that made the calls, if the log shows it.
	Client *audit.Process
}

// Attribute is Add for whoever only wants the Ownership.
func (c *Checker) Attribute(e *audit.Event) {
	cause := c.causes.of(e)
	c.groups.add(e, cause)
	if !c.roots.confirms(e, cause) || !between(e.Time, cause.Call.Start, cause.Call.End) {
		return
	}
	// Two conversations may well run the same command at the same time.
	isSameConversation := func(cr *clientRun) bool {
		t := cr.transcriptOf[cause.Call]
		return t != nil && (t.Conversation == "" || t.Conversation == e.Process.Conversation)
	}
	if e.Process == nil || e.Process.Conversation == "" || slices.ContainsFunc(c.clients, isSameConversation) {
		c.confirmed[cause.Call] = true
		c.clientProcess = cmp.Or(c.clientProcess, c.causes.originOf(e).clientProcess)
	}
}

// Ownership is for after the last call to Attribute.
func (c *Checker) Ownership(run audit.Run) Ownership {
	t := Ownership{Confirmed: len(c.confirmed) > 0, Untraced: len(c.groups.untraced(run)) > 0, Client: c.clientProcess}
	for _, cr := range c.clients {
		for _, call := range cr.calls {
			switch {
			case call.Action != client.WriteFile:
			case c.confirmed[call]:
				t.Wrote = true
			case !call.Failed && !call.End.IsZero() && len(call.Paths) > 0 && !wroteOutside(call, cr.roots.worksOn):
				t.Missed = true
			}
		}
	}
	return t
}
