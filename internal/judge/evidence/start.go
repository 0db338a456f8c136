// Package evidence stores what the log cannot show in a run's folder: the clients' settings and transcripts, and
// git's account. It also loads all that again, and hands it to the cross-check.
//
// A run calls Snapshot, Follow, StoreSettings, StoreEnd and, once the log is sealed, Start.Judge.
// The last two read the log once each.
package evidence

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/record/custody"
)

// A Start is the state of the clients and the repository as a run begins.
type Start struct {
	launch client.Launch
	// snapshots has one for each of a client's folders in the run's. The first is from the start.
	snapshots map[*client.Client][]client.Snapshot
	// seen is what each settings file held.
	seen    map[string][]byte
	history *git.Baseline
	further []rootHistory
	// launches are the arguments of the clients that WatchClients saw.
	launches [][]string
	// keeper is nil until Follow.
	keeper *custody.Keeper
	// profiles are the clients' settings of any name that were there.
	profiles []string
	failures []crosscheck.Failure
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

// Client returns the one that the command is, or nil.
func (s *Start) Client() *client.Client {
	return registry.Find(func(c *client.Client) bool { return c.At(s.launch.Argv) >= 0 })
}

// Wire returns how to start c, which must have Hooks, with roguard's hook.
// It keeps the snapshot true of a start like that.
func (s *Start) Wire(c *client.Client, hook client.OwnHook) client.Wiring {
	wiring := c.Hooks.Wire(s.launch, hook)
	if wiring.Obstacle == "" {
		launch := s.launch
		launch.Wired = true
		s.snapshots[c][0].Files = c.Snapshot(launch).Files
	}
	return wiring
}

// TrustAdvice says how to keep c from asking whether the user trusts the folder, if it would.
func (s *Start) TrustAdvice(c *client.Client) string { return s.snapshots[c][0].TrustAdvice }

// AddedFolders returns those that c is told to work in besides the first.
func (s *Start) AddedFolders(c *client.Client) []string { return s.snapshots[c][0].AddedFolders }

// AddEnv notes variables, given as NAME=value, that the command gets besides this process's own.
func (s *Start) AddEnv(variables []string) { s.launch = s.launch.With(variables...) }
