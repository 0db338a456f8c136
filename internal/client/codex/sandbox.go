package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A turn is the settings that a call is made under.
type turn struct {
	dir, approval string
	// sandbox is nil if there is none.
	sandbox *sandbox
	// approved are the beginnings of the commands that run outside the sandbox.
	approved [][]string
}

type sandbox struct {
	client.AllBut
	text string
}

// sandboxPolicy is the sandbox by name. Only older versions have nothing else.
type sandboxPolicy struct {
	Type       string   `json:"type"`
	Roots      []string `json:"writable_roots"`
	NoSlashTmp bool     `json:"exclude_slash_tmp"`
}

// A profile is the sandbox path by path.
type profile struct {
	FileSystem struct {
		Entries []struct {
			Access string `json:"access"`
			Path   struct {
				Path  string `json:"path"`
				Value struct {
					Kind    string `json:"kind"`
					Subpath string `json:"subpath"`
				} `json:"value"`
			} `json:"path"`
		} `json:"entries"`
	} `json:"file_system"`
}

// bounds leaves out $TMPDIR, whose value the rollout does not give.
func (p *payload) bounds() (b client.AllBut) {
	entries := p.Profile.FileSystem.Entries
	if entries == nil && p.Sandbox.Type == "workspace-write" {
		b.Open = append([]string{p.Cwd}, p.Sandbox.Roots...)
		if !p.Sandbox.NoSlashTmp {
			b.Open = append(b.Open, "/tmp")
		}
	}
	special := map[string]string{
		"root": "/", "slash_tmp": "/tmp", "project_roots": p.Cwd, "current_working_directory": p.Cwd,
	}
	for _, entry := range entries {
		dir := cmp.Or(entry.Path.Path, special[entry.Path.Value.Kind])
		switch file := path.Join(dir, entry.Path.Value.Subpath); {
		case dir == "":
		case entry.Access != "write":
			b.Closed = append(b.Closed, file)
		case !slices.Contains(b.Open, file):
			b.Open = append(b.Open, file)
		}
	}
	// The nearest entry wins. Taking a folder with an opening in it as open raises no false alarm.
	b.Closed = slices.DeleteFunc(b.Closed, func(closed string) bool {
		return slices.ContainsFunc(b.Open, func(open string) bool { return paths.Within(open, closed) })
	})
	return b
}

func (p *payload) sandbox() *sandbox {
	if p.Sandbox.Type != "read-only" && p.Sandbox.Type != "workspace-write" {
		return nil
	}
	s := &sandbox{p.bounds(), p.Sandbox.Type}
	// The text tells one sandbox from another, so it must show what differs.
	if s.Open != nil {
		s.text += " (" + strings.Join(s.Open, ", ") + ")"
	}
	return s
}

func (s *sandbox) forbids(files []string) bool {
	return s != nil && slices.ContainsFunc(files, s.Covers)
}

func (r *reader) readTurn(row *row) {
	p := &row.Payload
	r.enter(p.Cwd)
	before, now := r.turn.sandbox, p.sandbox()
	r.turn.approval = strings.Trim(string(p.Approval), `"`)
	if before != nil && now != nil && before.text == now.text {
		return
	}
	if before != nil {
		r.Controls[len(r.Controls)-1].Until = row.Time
	}
	r.turn.sandbox = now
	if now != nil {
		r.Controls = append(r.Controls, client.Control{
			Kind:   client.Sandbox,
			Text:   now.text,
			Source: "the transcript",
			Writes: now.AllBut,
			From:   row.Time,
			Row:    row.number,
			Binds:  func(call *client.Call) bool { return call.Sandboxed || call.Refusal != nil },
		})
	}
}

// readApprovals only ever adds: a row may give the whole state, or a change to it.
func (r *reader) readApprovals(row *row) {
	for _, prefix := range row.Payload.State.Permissions.Approved {
		if !slices.ContainsFunc(r.turn.approved, func(known []string) bool { return slices.Equal(known, prefix) }) {
			r.turn.approved = append(r.turn.approved, prefix)
		}
	}
}

// isConfined reports whether c surely ran in the sandbox, if it ran. No row says so,
// and none says that the user let a call out.
func (c *call) isConfined() bool {
	switch t := c.turn; {
	case t.sandbox == nil, !c.changesFiles(), c.escalates:
		return false
	case c.Action == client.WriteFile:
		return t.approval == "never" || !t.sandbox.forbids(c.Paths)
	default:
		// The other policies offer to run a command again outside it.
		return (t.approval == "never" || t.approval == "on-request") && !c.isApproved()
	}
}

func (c *call) isApproved() bool {
	return slices.ContainsFunc(c.turn.approved, func(prefix []string) bool {
		if script, ok := shell.Script(prefix); ok {
			return script == c.Command
		}
		return len(prefix) > 0 && strings.Contains(c.Command, path.Base(prefix[0])) &&
			slices.ContainsFunc(shell.Programs(c.Command), prefixOf(prefix).matches)
	})
}

// noteReadOnly takes a command that met EROFS and failed as one that was not let out.
func (c *call) noteReadOnly(met bool) {
	c.ReadOnly = c.ReadOnly || met
	c.Sandboxed = c.Sandboxed || c.ReadOnly && c.Failed && c.turn.sandbox != nil && !c.escalates && !c.isApproved()
}
