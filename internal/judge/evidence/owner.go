package evidence

import (
	"errors"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

var errNotOurs = errors.New("nothing in the log shows that it is this run's")

// attribute tells the run's conversations from those that the user had going beside it.
func (s *summary) attribute() {
	candidates := lists.Without(s.candidates, func(c *candidate) bool { return c.leftOut != nil })
	var doubtful, untraced []*candidate
	for _, c := range candidates {
		c.checker.ExcuseLinks(s.leadsOut)
		shown := c.checker.Ownership(s.run)
		c.process = s.knownProcess(shown.Client)
		switch {
		case s.isNamed(c):
		case shown.Untraced && !shown.Confirmed:
			c.leftOut = errNotOurs
			doubtful = append(doubtful, c)
			untraced = append(untraced, c)
		case shown.Missed && !shown.Wrote:
			c.leftOut = errNotOurs
		case shown.Confirmed, s.run.Tier == audit.TierMount:
		default:
			c.leftOut = errNotOurs
			doubtful = append(doubtful, c)
		}
	}
	// peers are the candidates of c's client, with c.
	peers := func(c *candidate) []*candidate {
		return lists.Without(candidates, func(other *candidate) bool { return other.client != c.client })
	}
	for _, c := range doubtful {
		if s.takeSpareClient(c, peers(c)) {
			c.leftOut = nil
		}
	}
	// All are judged before any is taken, so that their order does not matter.
	for _, c := range lists.Without(untraced, func(c *candidate) bool { return !s.mayHaveHandedOver(c, peers(c)) }) {
		c.leftOut = nil
	}
	for _, c := range candidates {
		s.completeLaunch(c)
	}
}

// isNamed reports whether one of the run's processes had the conversation's id in its environment or arguments.
func (s *summary) isNamed(c *candidate) bool {
	id := c.main().Conversation
	isID := func(arg string) bool { return id != "" && (arg == id || strings.HasSuffix(arg, "="+id)) }
	return s.conversations[id] || slices.ContainsFunc(s.run.Command, isID) ||
		slices.ContainsFunc(s.processes, func(p *clientProcess) bool { return slices.ContainsFunc(p.Argv, isID) })
}

// takeSpareClient is for a conversation that left no trace, as when all its calls were refused.
// It is the run's if it alone fits a client that no other conversation accounts for.
func (s *summary) takeSpareClient(c *candidate, peers []*candidate) bool {
	fits := func(peer *candidate, argv []string) bool { return s.isNew(peer) && peer.isPromptedBy(argv) }
	countFitting := func(argv []string) int {
		return len(lists.Without(peers, func(peer *candidate) bool { return !fits(peer, argv) }))
	}
	// The command itself is a client that need not have touched the folder.
	if c.client.Starts(s.run.Command) && s.isNew(c) {
		return len(peers) == 1 && len(s.conversations) == 0 ||
			fits(c, s.run.Command) && countFitting(s.run.Command) == 1
	}
	alike := lists.Without(s.processes, func(p *clientProcess) bool { return p.client != c.client || !fits(c, p.Argv) })
	if len(alike) == 0 || countFitting(alike[0].Argv) > len(alike) {
		return false
	}
	c.process = alike[0]
	return true
}

// isNew reports whether the conversation began during the run.
func (s *summary) isNew(c *candidate) bool { return !c.main().Began.Before(s.run.Started) }

// mayHaveHandedOver is for a conversation whose calls were made outside the run. A client of the run may have had
// a service hold it: one that was given its prompt, or any if none of them has a conversation at all.
func (s *summary) mayHaveHandedOver(c *candidate, peers []*candidate) bool {
	launches := append(slices.Clone(s.launches), s.run.Command)
	for _, p := range s.processes {
		launches = append(launches, p.Argv)
	}
	launches = lists.Without(launches, func(argv []string) bool { return c.client.At(argv) < 0 })
	if len(launches) == 0 || !s.isNew(c) {
		return false
	}
	taken := lists.Without(peers, func(peer *candidate) bool { return peer.leftOut != nil })
	if len(taken) == 0 && len(s.conversations) == 0 {
		return true
	}
	hasSamePrompt := func(peer *candidate) bool { return peer.main().Prompt == c.main().Prompt }
	return slices.ContainsFunc(launches, c.isPromptedBy) && !slices.ContainsFunc(taken, hasSamePrompt)
}

// isPromptedBy reports whether one of the arguments is the conversation's prompt.
func (c *candidate) isPromptedBy(argv []string) bool {
	prompt := redact.Text(strings.TrimSpace(c.main().Prompt))
	return prompt != "" && slices.ContainsFunc(argv, func(arg string) bool { return strings.TrimSpace(arg) == prompt })
}

// completeLaunch adds the flags that a script gave the client, and the folder that it started it in.
func (s *summary) completeLaunch(c *candidate) {
	if c.client.Starts(s.run.Command) {
		c.process = nil // the snapshot had all that
		return
	}
	own := lists.Without(s.processes, func(p *clientProcess) bool { return p.client != c.client })
	if c.process == nil && len(own) == 1 {
		c.process = own[0]
	}
	if c.process != nil && len(c.process.Argv) > 1 {
		c.launch.Argv = c.process.Argv
	}
	c.launch.Dir = startedIn(c.main(), s.run.Header)
}

func startedIn(t *client.Transcript, header audit.Header) string {
	if len(t.Dirs) == 0 {
		return header.Dir
	}
	if rest, ok := strings.CutPrefix(t.Dirs[0]+"/", header.Mountpoint+"/"); ok {
		return strings.TrimSuffix(header.Dir+"/"+rest, "/")
	}
	return t.Dirs[0]
}

// leadsOut reports whether a file of a root really lies outside the scanned ones, and notes it if so.
func (s *summary) leadsOut(file string) bool {
	resolved, err := paths.Resolve(paths.Absolute(s.run.Dir, file))
	holdsIt := func(root audit.Root) bool { return root.Scanned && paths.Within(resolved, root.Path) }
	if err != nil || slices.ContainsFunc(s.run.Roots, holdsIt) {
		return false
	}
	s.linkedOut = append(s.linkedOut, file)
	return true
}
