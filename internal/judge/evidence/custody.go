package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/record/custody"
)

const (
	custodyFile    = "custody.json"
	custodyVersion = 1
	// forgedFolder has the rows that were put in a transcript, and are not judged.
	forgedFolder = "forged"
)

type storedCustody struct {
	versioned
	Transcripts []storedAccount `json:"transcripts"`
}

type storedAccount struct {
	// Path is where the client kept it. Resolved is that as the gate knew it, if the two differ.
	Path     escape.String `json:"path"`
	Resolved escape.String `json:"resolved,omitempty"`
	custody.Account
}

// Follow takes the transcripts into custody from now on. StoreEnd takes them over, and then Close is due.
func (s *Start) Follow(log *audit.Writer) *custody.Keeper {
	s.keeper = custody.Start(log, s.launch)
	return s.keeper
}

// storeCustody says what was done to each of the run's transcripts. One that a process of the run has changed counts
// even if it was left out, since that may be what the change was for.
func (s *Start) storeCustody(log *audit.Writer, candidates []*candidate) (err error) {
	stored := storedCustody{versioned: versioned{custodyVersion}}
	for _, c := range candidates {
		for _, file := range c.files {
			account := storedAccount{Path: escape.String(file.Path), Account: file.Account()}
			if c.leftOut != nil && account.Events == nil {
				continue
			}
			if file.Logged != file.Path {
				account.Resolved = escape.String(file.Logged)
			}
			stored.Transcripts = append(stored.Transcripts, account)
			if account.Forged > 0 {
				name := path.Join(forgedFolder, fmt.Sprintf("%d.jsonl", len(stored.Transcripts)))
				err = errors.Join(err, file.UseForged(func(rows io.Reader) error { return log.Store(name, rows) }))
			}
		}
	}
	if stored.Transcripts == nil {
		return nil
	}
	content, _ := json.Marshal(stored) // This type always encodes.
	return errors.Join(err, s.store(log, custodyFile, bytes.NewReader(content)))
}

// loadCustody does nothing unless the log vouches for the file.
func loadCustody(checker *crosscheck.Checker, run audit.Run) error {
	stored, err := loadDocument[storedCustody](run, custodyFile, custodyVersion)
	if stored == nil {
		return err
	}
	for _, t := range stored.Transcripts {
		checker.AddCustody(crosscheck.Custody{
			File: string(t.Path), Resolved: string(t.Resolved), Gated: t.Gated,
			Erased: t.Erased, Forged: t.Forged, Removed: t.Removed, ByClient: t.ByClient,
			Events: t.Events, Noticed: t.Noticed, Unkept: t.Unkept,
		})
	}
	return nil
}
