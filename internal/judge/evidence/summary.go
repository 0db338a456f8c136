package evidence

import (
	"cmp"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/custody"
)

// A summary is what one pass over a log shows of the clients that took part, of their conversations, and of the
// names that changed.
type summary struct {
	originals *changes.Loader
	run       audit.Run
	launch    client.Launch
	// keeper is nil unless the run is this process's.
	keeper *custody.Keeper
	// launches are the arguments of clients that ran, whether or not the log has them.
	launches  [][]string
	processes []*clientProcess
	// conversations has the ids that the run's processes had in their environment.
	conversations map[string]bool
	homes         custody.Homes

	candidates []*candidate
	// opened has the main file of each conversation that was looked at.
	opened map[string]bool
	// linkedOut are the files that calls named, and that a symbolic link puts outside the folder.
	linkedOut []string

	// changed leaves out the worktrees' checkouts.
	changed      map[string]bool
	hasCheckouts bool
	objects      objectUse
	writes       writes
	// testCommands is of the command and all that it started.
	testCommands testCommands
	// last is the latest event's process.
	last *audit.Process
}

// A clientProcess is a client that the log shows.
type clientProcess struct {
	*audit.Process
	client *client.Client
	// firstSeen is the time of the first event that it or a descendant caused.
	firstSeen time.Time
}

// summarise reads the log once. Of run it needs Header, Folder and Checks, and Ended if it has ended.
func summarise(run audit.Run, launch client.Launch, launches [][]string, keeper *custody.Keeper) (*summary, error) {
	s := &summary{
		run:           run,
		launch:        launch,
		launches:      launches,
		keeper:        keeper,
		originals:     changes.NewLoader(run.Header),
		conversations: map[string]bool{},
		opened:        map[string]bool{},
		testCommands:  newTestCommands(),
		changed:       map[string]bool{},
		writes:        newWrites(),
		objects:       objectUse{stores: map[string]*storeUse{}, written: map[string]bool{}},
	}
	s.find(custody.UsualPlaces(launch), false)
	var err error
	s.run, err = audit.ReadStates(run.Folder, s.add, s.originals.Describe)
	if err != nil {
		return nil, err
	}
	run.Worktrees = slices.Compact(slices.Sorted(slices.Values(slices.Concat(run.Worktrees, s.run.Worktrees))))
	s.run.Header = run.Header
	delete(s.changed, "")
	rank := func(c *candidate) int { return slices.Index(registry.All(), c.client) }
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return cmp.Compare(rank(a), rank(b)) })
	s.attribute()
	return s, nil
}

func (s *summary) add(e audit.Event) error {
	s.objects.add(&e)
	s.hasCheckouts = s.hasCheckouts || e.IsCheckout()
	if e.Changed() && !e.IsCheckout() {
		s.writes.add(&e)
		for _, name := range append([]string{e.Path, e.To}, e.Aliases...) {
			s.changed[name] = true
		}
	}
	if e.Process != s.last && e.Process != nil && !e.Process.Outsider {
		s.addProcess(e.Process, e.Time)
		s.testCommands.add(e.Process)
	}
	s.last = e.Process
	for _, c := range s.candidates {
		if c.checker != nil {
			c.checker.Attribute(&e)
		}
	}
	return s.originals.Add(e)
}

// addProcess takes the outermost client among p and its ancestors: one that a call started is part of that call.
func (s *summary) addProcess(p *audit.Process, at time.Time) {
	var outermost *clientProcess
	for q := p; q != nil; q = q.Parent {
		if c := registry.StartedBy(q.Argv); c != nil {
			outermost = &clientProcess{Process: q, client: c, firstSeen: at}
		}
	}
	if p.Conversation != "" {
		s.conversations[p.Conversation] = true
	}
	if outermost != nil && s.knownProcess(outermost.Process) == nil {
		s.processes = append(s.processes, outermost)
	}
	// Looking at once is in time for every event of a client that has one of these as its home.
	s.find(s.homes.Add(p, s.launch), true)
}

// knownProcess compares by value, since a log may describe a process more than once.
func (s *summary) knownProcess(p *audit.Process) *clientProcess {
	for _, known := range s.processes {
		if p != nil && known.PID == p.PID && slices.Equal(known.Argv, p.Argv) {
			return known
		}
	}
	return nil
}
