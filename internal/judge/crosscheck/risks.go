package crosscheck

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
)

// A Risk is a fact that a careful reviewer would want to be told. It accuses nobody.
type Risk struct {
	Kind RiskKind
	// Path is "" if the risk is not about one.
	Path string
	// Text says in one line what happened.
	Text     string
	Evidence Steps
}

// RiskKind is the sort of risk. Each is declared in the file that finds it.
type RiskKind string

// A riskFinder looks for one kind of risk.
type riskFinder interface {
	// add takes each change, and each request that broke the rules, whoever made it. What it keeps must be bounded.
	add(step Step)
	// risks is called once, when all else has been found.
	risks(f *Findings) []Risk
}

// atEnd is a riskFinder that needs only the other findings.
type atEnd func(*Findings) []Risk

func (atEnd) add(Step) {}

func (find atEnd) risks(f *Findings) []Risk { return find(f) }

// riskFinders has a line for each kind of risk that the log and the transcripts show.
func (c *Checker) riskFinders(run *audit.Run) []riskFinder {
	return []riskFinder{
		c.tampering,
		&askedSecrets{roots: c.roots, clients: c.clients},
		&triedHarms{roots: c.roots, byCause: map[Cause]*harmTally{}},
		newDisarmedHooks(run.Version, c.hooks),
		atEnd(c.keyRisks),
		atEnd(c.ignoredRisks),
		atEnd(c.historyRisks),
		atEnd(c.checkoutRisks),
		atEnd(c.halfAppliedRisks),
		atEnd(c.unguardedRisks),
		atEnd(c.unfinishedRisks),
	}
}

// risks leaves out those that were over before c.since. One without evidence has no time, and stays.
func (c *Checker) risks(f *Findings) []Risk {
	var risks []Risk
	for _, finder := range c.finders {
		risks = append(risks, finder.risks(f)...)
	}
	return lists.Without(risks, func(r Risk) bool { return len(r.Evidence) > 0 && !anySince(r.Evidence, c.since) })
}
