package evidence

import (
	"os"
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// StoreEnd keeps git's account and the transcripts of a run whose guard has stopped.
// checks are those that the run has logged. It logs a warning for what it had to leave.
func (s *Start) StoreEnd(log *audit.Writer, authority *policy.Authority, checks []audit.Check) {
	// A failure to log is kept, and reported by the seal.
	warn := func(text string) { _ = log.Warn(text) }
	s.warnOfNewProfiles(warn)
	_ = log.Flush()
	s.run.Header = log.Header()
	s.run.Folder = log.Folder()
	s.run.Checks = checks
	s.launch.Dir = s.run.Mountpoint
	summary, err := summarise(s.run, s.launch, s.launches)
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
	// This comes last, since the clients' settings say which files git must not have shown.
	s.storeHistory(log, authority, summary, warn)
}

func (s *Start) storeConversation(log *audit.Writer, c *candidate, rules *policy.Policy) error {
	folder, err := s.folderFor(log, c, rules)
	if err != nil {
		return err
	}
	return c.eachFile(func(name string, file *os.File) error {
		return s.store(log, path.Join(folder, transcriptsFolder, name), file)
	})
}
