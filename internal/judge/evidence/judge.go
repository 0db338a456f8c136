package evidence

import (
	"os"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// Options narrow what Judge looks at.
type Options struct {
	// Transcripts are files to use in the place of those that the run stored.
	Transcripts []string
	// Since is zero for the whole run.
	Since time.Time
	// Trace asks for the findings' Trace, which holds many events in memory.
	Trace bool
}

// Judge cross-checks the run in folder. It reads only the stored files that the log vouches for.
func Judge(folder string, options Options) (*crosscheck.Findings, error) {
	run, err := audit.Read(folder, nil)
	if err != nil {
		return nil, err
	}
	shelves := shelvesOf(run)
	var warnings []string
	switch {
	case len(options.Transcripts) > 0:
		err = shelves.addGiven(run, options.Transcripts)
	case shelves.holdTranscripts():
		warnings = shelves.readStored(run)
	case run.Live, run.Tier == audit.TierMount && run.Damage == nil:
		warnings, err = shelves.addFound(run)
	}
	if err != nil {
		return nil, err
	}
	checker := crosscheck.NewSince(run, shelves.clients(run), options.Since)
	if options.Trace {
		checker.KeepTrace()
	}
	run, err = run.Events(func(e audit.Event) error {
		checker.Add(e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if checker.History, err = loadHistory(run); err != nil {
		warnings = append(warnings, historyFile+" was not used: "+err.Error())
	}
	if err := excuseLinks(checker, run); err != nil {
		warnings = append(warnings, linksFile+" was not used: "+err.Error())
	}
	findings := checker.Finish(run)
	for _, warning := range warnings {
		if !slices.Contains(findings.Warnings, warning) {
			findings.Warnings = append(findings.Warnings, warning)
		}
	}
	return findings, nil
}

// addFound looks on this machine, for a run that is still going or whose server had another user's home.
func (s *shelves) addFound(run audit.Run) (warnings []string, err error) {
	survey, err := newSurvey(run.Folder)
	if err != nil {
		return nil, err
	}
	found, err := survey.find(client.Launch{Dir: run.Mountpoint, Argv: run.Command, Getenv: os.Getenv})
	for _, c := range found {
		if c.leftOut != nil {
			warnings = append(warnings, c.warning())
			continue
		}
		shelf := s.named(c.harness, shelfName(c.harness, 0))
		shelf.transcripts = append(shelf.transcripts, c.transcripts...)
	}
	return warnings, err
}
