package evidence

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A survey is what a log shows of the clients that took part, and of the names that changed.
type survey struct {
	run           audit.Run
	clients       []*sighting
	conversations map[string]bool
	// launches are the arguments of clients that ran, whether or not the log has them.
	launches [][]string
	// linkedOut are the files that calls named, and that a symbolic link puts outside the folder.
	linkedOut []string
	// homes are the folders where a client may have kept its files, other than the usual ones.
	homes   []string
	changed map[string]bool
	objects objectUse

	states []client.State
	last   *audit.Process
}

// A sighting is a client's process.
type sighting struct {
	harness client.Harness
	process *audit.Process
	// seen is the time of the first event that it or a descendant caused.
	seen time.Time
}

const maxHomes = 64

func newSurvey(folder string) (*survey, error) {
	s := &survey{conversations: map[string]bool{}, changed: map[string]bool{}}
	s.objects = objectUse{stores: map[string]*storeUse{}, written: map[string]bool{}}
	for _, h := range harnesses {
		s.states = append(s.states, h.State(client.Launch{Getenv: func(string) string { return "" }}))
	}
	var err error
	s.run, err = audit.Read(folder, func(e audit.Event) error {
		s.objects.add(&e)
		if e.Changed() {
			for _, name := range append([]string{e.Path, e.To}, e.Aliases...) {
				s.changed[name] = true
			}
		}
		if e.Process != s.last && e.Process != nil && !e.Process.Outsider {
			s.note(e.Process, e.Time)
		}
		s.last = e.Process
		return nil
	})
	delete(s.changed, "")
	return s, err
}

// note takes the outermost client among p and its ancestors: one that a call started is part of that call.
func (s *survey) note(p *audit.Process, at time.Time) {
	var outermost *sighting
	for q := p; q != nil; q = q.Parent {
		if i := slices.IndexFunc(s.states, func(state client.State) bool { return state.Starts(q.Argv) }); i >= 0 {
			outermost = &sighting{harnesses[i], q, at}
		}
	}
	if p.Conversation != "" {
		s.conversations[p.Conversation] = true
	}
	switch {
	case outermost != nil && s.sightingOf(outermost.process) == nil:
		s.clients = append(s.clients, outermost)
		s.addHomes(outermost.process)
	case outermost == nil && p.Conversation != "":
		s.addHomes(p)
	}
}

func (s *survey) addHomes(p *audit.Process) {
	for ; p != nil; p = p.Parent {
		for _, home := range p.Homes {
			if len(s.homes) < maxHomes && !slices.Contains(s.homes, home) {
				s.homes = append(s.homes, home)
			}
		}
	}
}

// sightingOf also takes a process from another reading of the log.
func (s *survey) sightingOf(p *audit.Process) *sighting {
	for _, c := range s.clients {
		if p != nil && c.process.PID == p.PID && slices.Equal(c.process.Argv, p.Argv) {
			return c
		}
	}
	return nil
}
