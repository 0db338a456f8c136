package evidence

import (
	"os"
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/policy"
)

// StoreEnd keeps git's account and the transcripts of a run whose guard has stopped.
// It logs a warning for what it had to leave.
func (s *Start) StoreEnd(log *audit.Writer, rules *policy.Policy) {
	// A failure to log is kept, and reported by the seal.
	warn := func(text string) { _ = log.Warn(text) }
	s.warnOfNewProfiles(warn)
	_ = log.Flush()
	survey, err := newSurvey(log.Folder())
	var found []*candidate
	if err == nil {
		// This comes last, since the clients' settings say which files git must not have shown.
		defer func() { s.storeHistory(log, rules, survey, found, warn) }()
		survey.run.Header, survey.launches = log.Header(), s.launches
		s.launch.Dir = log.Header().Mountpoint
		found, err = survey.find(s.launch)
	}
	if err != nil {
		warn("could not look for transcripts: " + err.Error())
		return
	}
	if err := storeLinks(log, survey.linkedOut); err != nil {
		warn("could not store " + linksFile + ": " + err.Error())
	}
	for _, c := range found {
		if c.leftOut == nil {
			c.leftOut = s.store(log, c, rules)
		}
		if c.leftOut != nil {
			warn(c.warning())
		}
	}
}

func (s *Start) store(log *audit.Writer, c *candidate, rules *policy.Policy) error {
	shelf, err := s.shelve(log, c, rules)
	if err != nil {
		return err
	}
	return c.eachFile(func(name string, file *os.File) error { return log.Store(path.Join(shelf, "transcripts", name), file) })
}
