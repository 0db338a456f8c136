// Package evidence stores what the log cannot show in a run's folder: the clients' settings and transcripts, and
// git's account. It also loads all that again, and hands it to the cross-check.
//
// A run calls Snapshot, StoreSettings, StoreEnd and, once the log is sealed, Start.Judge. The last two read the
// log once each.
package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// A Start is the state of the clients and the repository as a run begins.
type Start struct {
	launch client.Launch
	// snapshots has one for each of a client's folders in the run's. The first is from the start.
	snapshots map[*client.Client][]client.Snapshot
	// seen is what each settings file held.
	seen    map[string][]byte
	history *git.Baseline
	// launches are the arguments of the clients that WatchClients saw.
	launches [][]string
	// profiles are the clients' settings of any name that were there.
	profiles []string
	// run is what a reader of the log would learn of the run, as far as the cross-check must know it in advance.
	run audit.Run
}

// Snapshot reads the settings that argv would meet in dir. It asks every
// client, because argv may be a script that starts any of them.
func Snapshot(dir string, argv []string) *Start {
	s := &Start{snapshots: map[*client.Client][]client.Snapshot{}, seen: map[string][]byte{},
		history: git.NewBaseline(dir)}
	s.launch = client.Launch{Dir: dir, Argv: argv, Getenv: os.Getenv, ReadFile: s.readAndRemember}
	s.profiles = s.findProfiles()
	for _, c := range registry.All() {
		s.snapshots[c] = []client.Snapshot{c.Snapshot(s.launch)}
	}
	return s
}

// Setup returns what one client's settings come to.
func (s *Start) Setup(c *client.Client) client.Setup { return c.Setup(s.snapshots[c][0].Files) }

func (s *Start) readAndRemember(name string) ([]byte, error) {
	content, err := readRegular(name)
	if err == nil {
		s.seen[name] = content
	}
	return content, err
}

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
	for _, c := range registry.All() {
		if err := s.storeSnapshot(log, c, 0); err != nil {
			return fmt.Errorf("cannot store the clients' settings: %w; "+
				"free some space, or name another --run-dir", err)
		}
	}
	return nil
}

func (s *Start) storeSnapshot(log *audit.Writer, c *client.Client, index int) error {
	for _, file := range s.snapshots[c][index].Files {
		name := path.Join(folderName(c, index), settingsFolder, file.Name)
		if err := s.store(log, name, bytes.NewReader(file.Content)); err != nil {
			return err
		}
	}
	return nil
}

// store is for the files in the clients' folders.
func (s *Start) store(log *audit.Writer, name string, content io.Reader) error {
	if err := log.Store(name, content); err != nil {
		return err
	}
	s.run.Files = append(s.run.Files, name)
	return nil
}

// folderFor returns the folder with the settings that a conversation was held under. It stores them if they are new.
func (s *Start) folderFor(log *audit.Writer, c *candidate, rules *policy.Policy) (string, error) {
	if c.process == nil && !c.moved {
		return folderName(c.client, 0), nil
	}
	began := c.main().Began
	if c.process != nil {
		began = c.process.firstSeen
	}
	launch := c.launch
	launch.ReadFile = func(name string) ([]byte, error) { return s.readAsOf(began, name, rules) }
	snapshot := c.client.Snapshot(launch)
	sameFile := func(a, b client.File) bool { return a.Name == b.Name && bytes.Equal(a.Content, b.Content) }
	for i, stored := range s.snapshots[c.client] {
		if slices.EqualFunc(stored.Files, snapshot.Files, sameFile) {
			return folderName(c.client, i), nil
		}
	}
	index := len(s.snapshots[c.client])
	s.snapshots[c.client] = append(s.snapshots[c.client], snapshot)
	return folderName(c.client, index), s.storeSnapshot(log, c.client, index)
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
	if err != nil || !slices.Contains([]string{".json", ".toml", ".rules"}, path.Ext(resolved)) {
		return false
	}
	rel, inside := paths.Relative(resolved, rules.Dir())
	return !inside || rules.Decide(policy.Read, rel).Allowed
}
