package crosscheck

import (
	"fmt"

	"github.com/roguard/roguard/audit"
)

// UnfinishedRisk is a command that timed out or was killed, or a client that exited with an error.
const UnfinishedRisk RiskKind = "unfinished"

// unfinishedRisks cites the calls that never got their result.
func (c *Checker) unfinishedRisks(f *Findings) []Risk {
	if !f.Run.Ending.IsEarly() {
		return nil
	}
	var open Steps
	for _, cr := range c.clients {
		for _, call := range cr.calls {
			if call.End.IsZero() {
				step := callStep(call, Ran, "")
				step.Time = f.Run.Ended
				open.add(step)
			}
		}
	}
	text := fmt.Sprintf("%s, so the work may be part done; see how far it got with: roguard diff %s",
		howItEnded(&f.Run), f.Run.ID)
	return []Risk{{Kind: UnfinishedRisk, Text: text, Evidence: open}}
}

func howItEnded(run *audit.Run) string {
	switch {
	case run.Ending == audit.EndTimedOut:
		return "the command timed out"
	case run.Ending == audit.EndInterrupted:
		return "the command was interrupted"
	case run.Ending == audit.EndClientError && run.Exit != nil:
		return fmt.Sprintf("the client exited with status %d", *run.Exit)
	}
	return "the command was killed"
}
