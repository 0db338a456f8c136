package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// A candidate is a conversation from the run's folder and time. It may be another's.
type candidate struct {
	client.Conversation
	harness     client.Harness
	transcripts []*client.Transcript
	// launch is how its client was started, as far as is known. moved says that it kept its files in an unusual place.
	launch client.Launch
	moved  bool
	client *sighting
	// leftOut is why it is not taken.
	leftOut error
}

func (c *candidate) main() *client.Transcript { return c.transcripts[0] }

func (c *candidate) warning() string {
	return fmt.Sprintf("left out the transcript %s: %v; to use it anyway, give it to `roguard report --transcript`", filepath.Join(c.Dir, c.Files[0]), c.leftOut)
}

// find returns the candidates, each with a word on whether it is the run's.
func (s *survey) find(launch client.Launch) ([]*candidate, error) {
	var found []*candidate
	seen := map[string]bool{}
	for _, h := range harnesses {
		for i, variant := range variants(h, launch, s.homes) {
			for _, conversation := range h.Conversations(variant, s.run.Started) {
				main := filepath.Join(conversation.Dir, conversation.Files[0])
				if seen[main] {
					continue
				}
				seen[main] = true
				c := &candidate{Conversation: conversation, harness: h, launch: variant, moved: i > 0}
				if c.read(); errors.Is(c.leftOut, client.ErrNotTranscript) {
					continue // a client that was only started writes no conversation
				}
				if c.leftOut != nil || slices.ContainsFunc(c.transcripts, func(t *client.Transcript) bool { return crosscheck.Concerns(s.run, t) }) {
					found = append(found, c)
				}
			}
		}
	}
	return found, s.sortOut(slices.DeleteFunc(slices.Clone(found), func(c *candidate) bool { return c.leftOut != nil }))
}

// variants returns the launch, and then the same with each of the homes as the client's folder, or as the user's.
func variants(h client.Harness, launch client.Launch, homes []string) []client.Launch {
	all := []client.Launch{launch}
	variable := h.State(launch).Variable
	for _, home := range homes {
		for _, moved := range []map[string]string{{variable: home}, {variable: "", "HOME": home}} {
			variant := launch
			variant.Getenv = func(name string) string {
				if value, ok := moved[name]; ok {
					return value
				}
				return launch.Getenv(name)
			}
			all = append(all, variant)
		}
	}
	return all
}

func (c *candidate) read() {
	c.leftOut = c.eachFile(func(name string, file *os.File) error {
		t, err := c.harness.Read(file)
		if errors.Is(err, client.ErrNotTranscript) && name != c.Files[0] {
			return nil // a subagent that has said nothing yet
		}
		if err == nil {
			t.Name, c.transcripts = file.Name(), append(c.transcripts, t)
		}
		return err
	})
}

// eachFile opens regular files only. The command could write the folder, and
// we are outside the guard: a link there might lead to what it may not read.
func (c *candidate) eachFile(use func(name string, file *os.File) error) error {
	for _, name := range c.Files {
		file, err := os.OpenFile(filepath.Join(c.Dir, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		info, err := file.Stat()
		switch {
		case err != nil:
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is not a regular file", name)
		default:
			err = use(name, file)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
