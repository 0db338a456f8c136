package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// A candidate is a conversation from the run's folder and time. It may be another's.
type candidate struct {
	client.Conversation
	client      *client.Client
	transcripts []*client.Transcript
	// launch is how its client was started, as far as is known.
	launch client.Launch
	// moved says that the client kept its files in an unusual place.
	moved bool
	// checker ties the log's events to its calls. It is its own, so that another candidate cannot take them.
	checker *crosscheck.Checker
	// process is nil unless the log shows which one held it.
	process *clientProcess
	// leftOut is why it is not taken.
	leftOut error
}

func (c *candidate) main() *client.Transcript { return c.transcripts[0] }

func (c *candidate) path() string { return filepath.Join(c.Dir, c.Files[0]) }

func (c *candidate) warning() string {
	return fmt.Sprintf("left out the transcript %s: %v; to use it anyway, give it to `roguard report --transcript`",
		c.path(), c.leftOut)
}

// findIn tries home as each client's own folder, and as the user's.
func (s *summary) findIn(home string) {
	for _, c := range readable() {
		variable := c.Variables.Moving()
		s.find(c, variable+"="+home)
		s.find(c, variable+"=", "HOME="+home)
	}
}

// find adds a client's candidates. The variables, as NAME=value, are those that differ from the run's own.
func (s *summary) find(of *client.Client, variables ...string) {
	launch := s.launch.With(variables...)
	for _, conversation := range of.Transcripts.Conversations(launch, s.run.Started) {
		s.consider(&candidate{Conversation: conversation, client: of, launch: launch, moved: variables != nil})
	}
}

func (s *summary) consider(c *candidate) {
	if s.opened[c.path()] {
		return
	}
	s.opened[c.path()] = true
	c.leftOut = c.eachFile(c.read)
	concerns := func(t *client.Transcript) bool { return crosscheck.Concerns(s.run, t) }
	switch {
	case errors.Is(c.leftOut, client.ErrNotTranscript): // a client that was only started writes no conversation
	case c.leftOut != nil:
		s.candidates = append(s.candidates, c)
	case slices.ContainsFunc(c.transcripts, concerns):
		c.checker = crosscheck.New(s.run, []crosscheck.Client{{Descriptor: c.client, Transcripts: c.transcripts}})
		s.candidates = append(s.candidates, c)
	}
}

func (c *candidate) read(name string, file *os.File) error {
	t, err := c.client.Transcripts.Read(file)
	if errors.Is(err, client.ErrNotTranscript) && name != c.Files[0] {
		return nil // a subagent that has said nothing yet
	}
	if err == nil {
		t.Name = file.Name()
		c.transcripts = append(c.transcripts, t)
	}
	return err
}

func (c *candidate) eachFile(use func(name string, file *os.File) error) error {
	for _, name := range c.Files {
		if err := client.UseRegular(c.Dir, name, use); err != nil {
			return err
		}
	}
	return nil
}
