package evidence

import (
	"os"
	"slices"
	"sync"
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
	// The log names the transcripts at its end, and the cross-check needs them before the first event.
	run, err := audit.Read(folder, nil)
	if err != nil {
		return nil, err
	}
	in := inputsOf(run)
	switch {
	case len(options.Transcripts) > 0:
		err = in.readGiven(options.Transcripts)
	case in.hasStored():
		in.readStored()
	case run.Live, run.Tier == audit.TierMount && run.Damage == nil:
		err = in.readFound()
	}
	if err != nil {
		return nil, err
	}
	return in.judge(options)
}

// Judge cross-checks the run, after StoreEnd and the seal. It knows what was stored, and so reads the log only once.
func (s *Start) Judge() (*crosscheck.Findings, error) {
	s.run.Ended = time.Now()
	in := inputsOf(s.run)
	in.readStored()
	return in.judge(Options{})
}

// feed has one core parse the log while another checks it, which saves a fifth of the time.
func feed(run audit.Run, checker *crosscheck.Checker) (audit.Run, error) {
	const batchSize = 512
	batches := make(chan []audit.Event, 2)
	var checking sync.WaitGroup
	checking.Go(func() {
		for batch := range batches {
			for _, e := range batch {
				checker.Add(e)
			}
		}
	})
	var batch []audit.Event
	run, err := run.Events(func(e audit.Event) error {
		if len(batch) == batchSize {
			batches <- batch
			batch = make([]audit.Event, 0, batchSize)
		}
		batch = append(batch, e)
		return nil
	})
	batches <- batch
	close(batches)
	checking.Wait()
	return run, err
}

// judge verifies the log and the stored files as it goes.
func (in *inputs) judge(options Options) (*crosscheck.Findings, error) {
	checker := crosscheck.NewSince(in.run, in.clients(), options.Since)
	if options.Trace {
		checker.KeepTrace()
	}
	in.warnUnused(custodyFile, loadCustody(checker, in.run))
	run, err := feed(in.run, checker)
	if err != nil {
		return nil, err
	}
	checker.History, err = loadHistory(run)
	in.warnUnused(historyFile, err)
	in.warnUnused(linksFile, excuseLinks(checker, run))
	in.warnUnused(weakeningFile, loadWeakening(checker, run))
	in.warnUnused(failuresFile, loadFailures(checker, run))
	findings := checker.Finish(run)
	for _, warning := range in.warnings {
		if !slices.Contains(findings.Warnings, warning) {
			findings.Warnings = append(findings.Warnings, warning)
		}
	}
	return findings, nil
}

// readFound looks on this machine, for a run that is still going or whose server had another user's home.
func (in *inputs) readFound() error {
	launch := client.Launch{Dir: in.run.Mountpoint, Argv: in.run.Command, Getenv: os.Getenv}
	summary, err := summarise(in.run, launch, nil, nil)
	if err != nil {
		return err
	}
	for _, c := range summary.candidates {
		if c.leftOut != nil {
			in.warnings = append(in.warnings, c.warning())
			continue
		}
		folder := in.folder(c.client, folderName(c.client, 0))
		folder.transcripts = append(folder.transcripts, c.transcripts...)
	}
	return nil
}
