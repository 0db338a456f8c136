package evidence

import (
	"maps"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A refusal that passes no gate shows only in what a program prints. The transcripts and the checks have their own
// share of that, and this file has the rest: the complaints of a failed command, and of servers that did not start.
const (
	failuresFile    = "failures.json"
	failuresVersion = 1
)

type storedFailures struct {
	versioned
	Failures []crosscheck.Failure `json:"failures"`
}

// NoteFailure takes the end of what the command printed, if it failed. It is due before StoreEnd.
func (s *Start) NoteFailure(output string) {
	s.failures = append(s.failures, crosscheck.Failure{Output: output})
}

// storeFailures keeps only the lines that may tell of a refusal.
func (s *Start) storeFailures(log *audit.Writer, candidates []*candidate) error {
	failures := slices.Clone(s.failures)
	for _, c := range candidates {
		if c.leftOut != nil || c.client.FailedServers == nil {
			continue
		}
		outputs := c.client.FailedServers(s.launch, c.main().Conversation, s.run.Started)
		for _, server := range slices.Sorted(maps.Keys(outputs)) {
			failures = append(failures, crosscheck.Failure{Server: server, Output: outputs[server]})
		}
	}
	if len(failures) == 0 {
		return nil
	}
	for i, failure := range failures {
		failures[i].Output = redact.Text(crosscheck.Complaints(&s.run.Header, failure.Output))
	}
	return storeDocument(log, failuresFile, storedFailures{versioned{failuresVersion}, failures})
}

func loadFailures(checker *crosscheck.Checker, run audit.Run) error {
	stored, err := loadDocument[storedFailures](run, failuresFile, failuresVersion)
	if stored != nil {
		checker.Failures = stored.Failures
	}
	return err
}
