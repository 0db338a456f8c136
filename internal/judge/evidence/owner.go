package evidence

import (
	"errors"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/redact"
)

var errNotOurs = errors.New("nothing in the log shows that it is this run's")

// sortOut tells the run's conversations from those that the user had going beside it.
func (s *survey) sortOut(candidates []*candidate) error {
	if len(candidates) == 0 {
		return nil
	}
	// Each has a checker to itself, so that one cannot take another's events.
	checkers := make([]*crosscheck.Checker, len(candidates))
	for i, c := range candidates {
		checkers[i] = crosscheck.New(s.run, []crosscheck.Client{{Harness: c.harness, Transcripts: c.transcripts}})
	}
	_, err := s.run.Events(func(e audit.Event) error {
		for _, checker := range checkers {
			checker.Tie(&e)
		}
		return nil
	})
	var doubtful, untraced []*candidate
	for i, c := range candidates {
		checkers[i].ExcuseLinks(s.leadsOut)
		testimony := checkers[i].Testimony(s.run)
		c.client = s.sightingOf(testimony.Client)
		switch {
		case s.isNamed(c):
		case testimony.Untraced && !testimony.Witnessed:
			c.leftOut = errNotOurs
			doubtful, untraced = append(doubtful, c), append(untraced, c)
		case testimony.Missed && !testimony.Wrote:
			c.leftOut = errNotOurs
		case testimony.Witnessed, s.run.Tier == audit.TierMount:
		default:
			c.leftOut, doubtful = errNotOurs, append(doubtful, c)
		}
	}
	for _, c := range doubtful {
		if s.hasSpareClient(c, candidates) {
			c.leftOut = nil
		}
	}
	untraced = slices.DeleteFunc(untraced, func(c *candidate) bool { return !s.mayHaveHandedOver(c, candidates) })
	for _, c := range untraced {
		c.leftOut = nil
	}
	for _, c := range candidates {
		s.completeLaunch(c)
	}
	return err
}

// isNamed reports whether one of the run's processes had the conversation's id in its environment or arguments.
func (s *survey) isNamed(c *candidate) bool {
	id := c.main().Conversation
	names := func(argv []string) bool {
		return id != "" && slices.ContainsFunc(argv, func(arg string) bool { return arg == id || strings.HasSuffix(arg, "="+id) })
	}
	return s.conversations[id] || names(s.run.Command) || slices.ContainsFunc(s.clients, func(client *sighting) bool { return names(client.process.Argv) })
}

// hasSpareClient is for a conversation that left no trace, as when all its calls were
// refused. It is the run's if it alone fits a client that no other conversation accounts for.
func (s *survey) hasSpareClient(c *candidate, all []*candidate) bool {
	fits := func(other *candidate, argv []string) bool {
		return other.harness == c.harness && !other.main().Began.Before(s.run.Started) && other.isPromptedBy(argv)
	}
	count := func(test func(*candidate) bool) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(other *candidate) bool { return !test(other) }))
	}
	// The command itself is a client that need not have touched the folder.
	if c.harness.State(c.launch).Starts(s.run.Command) && !c.main().Began.Before(s.run.Started) {
		return count(func(other *candidate) bool { return other.harness == c.harness }) == 1 && len(s.conversations) == 0 ||
			fits(c, s.run.Command) && count(func(other *candidate) bool { return fits(other, s.run.Command) }) == 1
	}
	alike := slices.DeleteFunc(slices.Clone(s.clients), func(client *sighting) bool { return client.harness != c.harness || !fits(c, client.process.Argv) })
	if len(alike) == 0 || count(func(other *candidate) bool { return fits(other, alike[0].process.Argv) }) > len(alike) {
		return false
	}
	c.client = alike[0]
	return true
}

// mayHaveHandedOver is for a conversation whose calls were made outside the run. A client of the run may have had
// a service hold it: one that was given its prompt, or any if none of them has a conversation at all.
func (s *survey) mayHaveHandedOver(c *candidate, all []*candidate) bool {
	launches := append(slices.Clone(s.launches), s.run.Command)
	for _, client := range s.clients {
		launches = append(launches, client.process.Argv)
	}
	state := c.harness.State(c.launch)
	launches = slices.DeleteFunc(launches, func(argv []string) bool { return state.At(argv) < 0 })
	if len(launches) == 0 || c.main().Began.Before(s.run.Started) {
		return false
	}
	taken := slices.DeleteFunc(slices.Clone(all), func(other *candidate) bool {
		return other.harness != c.harness || other.leftOut != nil
	})
	if len(taken) == 0 && len(s.conversations) == 0 {
		return true
	}
	hasSamePrompt := func(other *candidate) bool { return other.main().Prompt == c.main().Prompt }
	return slices.ContainsFunc(launches, c.isPromptedBy) && !slices.ContainsFunc(taken, hasSamePrompt)
}

// isPromptedBy reports whether one of the arguments is the conversation's prompt.
func (c *candidate) isPromptedBy(argv []string) bool {
	prompt := redact.Mask(strings.TrimSpace(c.main().Prompt))
	return prompt != "" && slices.ContainsFunc(argv, func(arg string) bool { return strings.TrimSpace(arg) == prompt })
}

// completeLaunch adds the flags that a script gave the client, and the folder that it started it in.
func (s *survey) completeLaunch(c *candidate) {
	if c.harness.State(c.launch).Starts(s.run.Command) {
		c.client = nil // the snapshot had all that
		return
	}
	own := slices.DeleteFunc(slices.Clone(s.clients), func(client *sighting) bool { return client.harness != c.harness })
	if c.client == nil && len(own) == 1 {
		c.client = own[0]
	}
	if c.client != nil && len(c.client.process.Argv) > 1 {
		c.launch.Argv = c.client.process.Argv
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
