package control

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/policy"
)

// Past these, an inbox takes no more until it has been emptied.
const (
	maxRefusals = 1000
	maxEdits    = 100_000
	maxEnded    = 4096
)

// An inbox holds what the agent has not heard of yet. With several subagents at work, each
// must hear of its own, so what a running call did waits for that call's end.
type inbox struct {
	isGenerated func(path string) bool

	mu sync.Mutex
	// These go by the path that they are about.
	refusals, edits map[string]audit.Event
	// ended has the calls that have asked. What their background jobs do goes to whoever asks next.
	ended map[Hash]bool
}

func newInbox(isGenerated func(string) bool) *inbox {
	return &inbox{
		isGenerated: isGenerated,
		refusals:    map[string]audit.Event{}, edits: map[string]audit.Event{}, ended: map[Hash]bool{},
	}
}

func isByOutsider(e audit.Event) bool { return e.Process != nil && e.Process.Outsider }

func (in *inbox) addRefusal(e audit.Event) {
	if policy.ActorOf(e.Process).Role == audit.AsHook {
		return // That is for the user to hear of, and the report says it.
	}
	name := cmp.Or(e.Refused, e.Path)
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, known := in.refusals[name]; !known && len(in.refusals) < maxRefusals && !isByOutsider(e) {
		in.refusals[name] = e
	}
}

func (in *inbox) addEdit(e audit.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	note := func(name string) {
		if len(in.edits) < maxEdits && !isByOutsider(e) && !in.isGenerated(name) {
			in.edits[name] = audit.Event{Seq: e.Seq, Path: name, Process: e.Process}
		}
	}
	switch {
	case e.Op == audit.OpRemove:
		delete(in.edits, e.Path)
	case e.Op == audit.OpRename && e.Folder:
		for _, name := range slices.Collect(maps.Keys(in.edits)) {
			if rest, inside := paths.Relative(name, e.Path); inside {
				delete(in.edits, name)
				note(path.Join(e.To, rest))
			}
		}
	case e.To != "":
		if e.Exchange {
			note(e.Path)
		} else if e.Op == audit.OpRename {
			delete(in.edits, e.Path)
		}
		note(e.To)
	case e.Op == audit.OpCreate, (e.Op == audit.OpWrite || e.Op == audit.OpTruncate) && e.Detail != audit.DetailTimes:
		note(e.Path)
	}
}

func (in *inbox) putBack(edits []audit.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, e := range edits {
		e.Process = nil // its call has ended
		in.edits[e.Path] = e
	}
}

// take returns what is for the asker, oldest first. At a stop that is everything.
func (in *inbox) take(q Question, isCheck func(*audit.Process) bool) (refusals, edits []audit.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.ended) >= maxEnded {
		clear(in.ended)
	}
	in.ended[q.Call] = true
	in.ended[q.Command] = true
	owners := map[*audit.Process]owner{}
	drain := func(pending map[string]audit.Event) (taken []audit.Event) {
		for name, e := range pending {
			o, known := owners[e.Process]
			if !known {
				o = ownerOf(e.Process)
				owners[e.Process] = o
			}
			switch {
			case isCheck(e.Process) || o.keeps(name) || o.tendsHome(name) && !in.ended[HashOfFile(name)]:
				delete(pending, name)
			case q.Topic == Stop || o.call == 0 || in.ended[o.call]:
				delete(pending, name)
				taken = append(taken, e)
			}
		}
		slices.SortFunc(taken, func(a, b audit.Event) int {
			return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Path, b.Path))
		})
		return taken
	}
	return drain(in.refusals), drain(in.edits)
}

// An owner is the call that a process works for, or else the client that it is part of. Both may be unknown.
type owner struct {
	call   Hash
	client *client.Client
}

func (o owner) keeps(name string) bool { return o.call == 0 && o.client != nil && o.client.Keeps(name) }

// tendsHome is true of what a client may well do for its own sake, such as an update, unless a file tool has named it.
func (o owner) tendsHome(name string) bool {
	return o.call == 0 && o.client != nil && path.IsAbs(name) && strings.Contains(name, "/.")
}

// ownerOf asks p's ancestors first, so that whatever a call starts belongs to that call.
func ownerOf(p *audit.Process) owner {
	if p == nil {
		return owner{}
	}
	o := ownerOf(p.Parent)
	if o.call != 0 {
		return o
	}
	o.call = HashOf(p.Call)
	if o.client == nil {
		o.client = registry.StartedBy(p.Argv)
	} else if command, ok := o.client.ShellCommand(p.Argv); ok && o.call == 0 {
		o.call = HashOf(redact.Text(command))
	}
	return o
}
