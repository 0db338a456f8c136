package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// A Start is the state of the harnesses and the repository as a run begins.
type Start struct {
	launch client.Launch
	// shelves has, for each harness, the settings that the run's folder holds, these first.
	shelves map[string][][]client.File
	// seen is what each settings file held.
	seen    map[string][]byte
	history *git.Start
	// launches are the arguments of the clients that WatchClients saw.
	launches [][]string
	// profiles are the clients' settings of any name that were there.
	profiles []string
	// HookScripts are the absolute paths of the programs that the harnesses' hooks run.
	HookScripts []string
}

// Snapshot reads the settings that argv would meet in dir. It asks every
// harness, because argv may be a script that starts any of them.
func Snapshot(dir string, argv []string) *Start {
	s := &Start{shelves: map[string][][]client.File{}, seen: map[string][]byte{}, history: git.Mark(dir)}
	s.launch = client.Launch{Dir: dir, Argv: argv, Getenv: os.Getenv, ReadFile: func(name string) ([]byte, error) {
		content, err := readRegular(name)
		if err == nil {
			s.seen[name] = content
		}
		return content, err
	}}
	s.profiles = s.findProfiles()
	for _, h := range harnesses {
		snapshot := h.Snapshot(s.launch)
		s.HookScripts, s.shelves[h.Name()] = append(s.HookScripts, snapshot.HookScripts...), [][]client.File{snapshot.Files}
	}
	return s
}

// Setup returns what one harness's settings come to.
func (s *Start) Setup(h client.Harness) client.Setup { return h.Setup(s.shelves[h.Name()][0]) }

const maxSettingsBytes = 64 << 20

// readRegular leaves a pipe alone: reading it would take its content away from the client.
func readRegular(name string) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSettingsBytes) {
		return nil, fmt.Errorf("not a regular file of up to %d MiB", maxSettingsBytes>>20)
	}
	return os.ReadFile(name)
}

// StoreSettings puts the snapshot into the run's folder.
func (s *Start) StoreSettings(log *audit.Writer) error {
	for _, h := range harnesses {
		if err := storeSettings(log, shelfName(h, 0), s.shelves[h.Name()][0]); err != nil {
			return fmt.Errorf("cannot store the harness's settings: %w; free some space, or name another --run-dir", err)
		}
	}
	return nil
}

// A shelf is a folder in the run's with one set of settings, and the transcripts of the clients that ran under it.
func shelfName(h client.Format, index int) string {
	if index == 0 {
		return path.Join("harness", h.Name())
	}
	return fmt.Sprintf("harness/%s-%d", h.Name(), index+1)
}

func storeSettings(log *audit.Writer, shelf string, files []client.File) error {
	for _, file := range files {
		if err := log.Store(path.Join(shelf, "settings", file.Name), bytes.NewReader(file.Content)); err != nil {
			return err
		}
	}
	return nil
}

// shelve returns the shelf for the settings that a conversation was held under, and fills it if it is new.
func (s *Start) shelve(log *audit.Writer, c *candidate, rules *policy.Policy) (string, error) {
	launch, shelves := c.launch, s.shelves[c.harness.Name()]
	if c.client == nil && !c.moved {
		return shelfName(c.harness, 0), nil
	}
	began := c.main().Began
	if c.client != nil {
		began = c.client.seen
	}
	launch.ReadFile = func(name string) ([]byte, error) { return s.readAsOf(began, name, rules) }
	files := c.harness.Snapshot(launch).Files
	at := slices.IndexFunc(shelves, func(shelf []client.File) bool {
		return slices.EqualFunc(shelf, files, func(a, b client.File) bool { return a.Name == b.Name && bytes.Equal(a.Content, b.Content) })
	})
	if at >= 0 {
		return shelfName(c.harness, at), nil
	}
	s.shelves[c.harness.Name()] = append(shelves, files)
	return shelfName(c.harness, len(shelves)), storeSettings(log, shelfName(c.harness, len(shelves)), files)
}

// readAsOf returns what a settings file held when a client began, which a script may have written after the run did.
func (s *Start) readAsOf(began time.Time, name string, rules *policy.Policy) ([]byte, error) {
	var stat unix.Stat_t
	err := unix.Stat(name, &stat)
	unchanged := err == nil && time.Unix(stat.Ctim.Unix()).Before(began)
	content, wasSeen := s.seen[name]
	switch {
	case unchanged && (wasSeen || mayStore(name, rules)):
		return readRegular(name)
	case wasSeen:
		return content, nil
	case err != nil:
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	case unchanged:
		return nil, errors.New("it is not a settings file that roguard may copy")
	}
	return nil, errors.New("it was written after the client began")
}

// mayStore is there because the command chose the name, and we read it from outside the guard.
func mayStore(name string, rules *policy.Policy) bool {
	resolved, err := paths.Resolve(name)
	rel, inside := paths.Relative(resolved, rules.Dir())
	return err == nil && slices.Contains([]string{".json", ".toml", ".rules"}, path.Ext(resolved)) && (!inside || rules.Decide(policy.Read, rel).Allowed)
}
