package custody

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
)

// A Place is where a client may keep its transcripts: the state folder that it has when launched so.
type Place struct {
	Client *client.Client
	Launch client.Launch
}

func (p Place) folder() string { return p.Client.State(p.Launch).Folder }

// UsualPlaces returns one for each client that has transcripts.
func UsualPlaces(launch client.Launch) (places []Place) {
	for _, c := range registry.All() {
		if c.Transcripts != nil {
			places = append(places, Place{c, launch})
		}
	}
	return places
}

// Homes are the folders where a client of the run may have kept its files, other than the usual ones.
type Homes []string

const maxHomes = 64

// Add returns the new places that a process shows. It tries each home as a client's own folder, and as the user's.
func (h *Homes) Add(p *audit.Process, launch client.Launch) (places []Place) {
	for p = inCharge(p); p != nil; p = p.Parent {
		for _, home := range p.Homes {
			if len(*h) == maxHomes || slices.Contains(*h, home) {
				continue
			}
			*h = append(*h, home)
			for _, usual := range UsualPlaces(launch) {
				variable := usual.Client.Variables.Moving()
				places = append(places,
					Place{usual.Client, launch.With(variable + "=" + home)},
					Place{usual.Client, launch.With(variable+"=", "HOME="+home)})
			}
		}
	}
	return places
}

// inCharge returns the process whose environment is a client's, or nil. That is the outermost client among p and its
// ancestors, since one that a call started is part of that call. Or else it is p, if that works for a conversation.
func inCharge(p *audit.Process) (found *audit.Process) {
	if p.Conversation != "" {
		found = p
	}
	for ; p != nil; p = p.Parent {
		if registry.StartedBy(p.Argv) != nil {
			found = p
		}
	}
	return found
}
