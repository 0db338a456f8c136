package evidence

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/record/custody"
)

// A candidate is a conversation from the run's folder and time. It may be another's.
type candidate struct {
	files       custody.Conversation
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

func (c *candidate) path() string { return c.files[0].Path }

func (c *candidate) warning() string {
	return fmt.Sprintf("left out the transcript %s: %v; to use it anyway, give it to `roguard report --transcript`",
		c.path(), c.leftOut)
}

// find adds the candidates in these places.
func (s *summary) find(places []custody.Place, areMoved bool) {
	for _, place := range places {
		for _, files := range s.keeper.Conversations(place, s.run.Started) {
			s.consider(&candidate{files: files, client: place.Client, launch: place.Launch, moved: areMoved})
		}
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

func (c *candidate) read(file custody.File, rows io.Reader) error {
	t, err := c.client.Transcripts.Read(rows)
	if errors.Is(err, client.ErrNotTranscript) && file.Path != c.path() {
		return nil // a subagent that has said nothing yet
	}
	if err == nil {
		t.Name = file.Path
		c.transcripts = append(c.transcripts, t)
	}
	return err
}

func (c *candidate) eachFile(use func(custody.File, io.Reader) error) error {
	for _, file := range c.files {
		if err := file.Use(func(rows io.Reader) error { return use(file, rows) }); err != nil {
			return err
		}
	}
	return nil
}
