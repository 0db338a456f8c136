package evidence

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/custody"
	"github.com/roguard/roguard/policy"
)

// StoreEnd keeps git's account and the transcripts of a run whose guard has stopped.
// checks are those that the run has logged. It logs a warning for what it had to leave.
func (s *Start) StoreEnd(log *audit.Writer, authority *policy.Authority, checks []audit.Check) {
	s.keeper.Stop()
	// A failure to log is kept, and reported by the seal.
	warn := func(text string) { _ = log.Warn(text) }
	s.warnOfNewProfiles(warn)
	_ = log.Flush()
	s.run.Header = log.Header()
	s.run.Worktrees = WorktreeNames(s.run.Header, authority.Now())
	s.run.Folder = log.Folder()
	s.run.Checks = checks
	s.launch.Dir = s.run.Mountpoint
	summary, err := summarise(s.run, s.launch, s.launches, s.keeper)
	if err != nil {
		warn("could not look for transcripts: " + err.Error())
		return
	}
	if err := storeLinks(log, summary.linkedOut); err != nil {
		warn("could not store " + linksFile + ": " + err.Error())
	}
	for _, c := range summary.candidates {
		if c.leftOut == nil {
			c.leftOut = s.storeConversation(log, c, authority.Now())
		}
		if c.leftOut != nil {
			warn(c.warning())
		}
	}
	if err := s.storeCustody(log, summary.candidates); err != nil {
		warn("could not store " + custodyFile + ": " + err.Error())
	}
	if err := s.storeFailures(log, summary.candidates); err != nil {
		warn("could not store " + failuresFile + ": " + err.Error())
	}
	// Finding the originals looks at the disk, so it is done once, and only if needed.
	var loaded changes.Roots
	defer func() { loaded.Close() }()
	originals := sync.OnceValues(func() (_ changes.Roots, err error) {
		loaded, err = summary.originals.Finish(summary.run)
		return loaded, err
	})
	if err := storeWeakening(log, summary, originals); err != nil {
		warn("could not tell whether tests were weakened or checks changed: " + err.Error())
	}
	// This comes last, since the clients' settings say which files git must not have shown.
	s.storeHistory(log, authority, summary, originals, warn)
}

func (s *Start) storeConversation(log *audit.Writer, c *candidate, rules *policy.Policy) error {
	folder, err := s.folderFor(log, c, rules)
	if err != nil {
		return err
	}
	return c.eachFile(func(file custody.File, rows io.Reader) error {
		return s.store(log, path.Join(folder, transcriptsFolder, file.Name), rows)
	})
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
