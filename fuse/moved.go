package fuse

import (
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// landmarks are the policy's, by their identity. They are immutable once serving.
type landmarks struct {
	byID map[realfs.ID]policy.Landmark
	// pins keep the number of one that is removed from going to another file.
	pins []realfs.File
}

// find adds those that lie in a root.
func (l *landmarks) find(marks []policy.Landmark, root string, tree *realfs.Tree) {
	if l.byID == nil {
		l.byID = map[realfs.ID]policy.Landmark{}
	}
	for _, mark := range marks {
		rel, inside := paths.Relative(mark.Path, root)
		if !inside {
			continue
		}
		pin, err := tree.Pin(rel)
		if err != nil {
			continue // What is not there cannot be moved.
		}
		l.pins = append(l.pins, pin)
		if stat, err := pin.Stat(); err == nil {
			l.byID[stat.ID()] = mark
		}
	}
}

func (l *landmarks) close() {
	for _, pin := range l.pins {
		pin.Close()
	}
	l.pins = nil
}

// needNothingMoved refuses a name in a landmark that has been moved from outside. It asks the disk
// about each step of the way, since a folder's node stands for whatever has its path.
func (fs *filesystem) needNothingMoved(d *decider, name string) {
	if name == "" || name == "." || d.event.Open != 0 || !d.policy.MeetsLandmarks() {
		return
	}
	for at, stat := range fs.tree.Along(name) {
		mark, isKnown := fs.server.landmarks.byID[stat.ID()]
		if !isKnown {
			continue
		}
		rest := strings.TrimPrefix(name[len(at):], "/")
		if decision := d.policy.DecideMoved(policy.ActorOf(d.event.Process), mark, at, rest); !decision.Allowed {
			d.refuseBy(name, decision.Rule)
			return
		}
	}
}
