package audit

import (
	"fmt"
	"time"
)

// Damage is the first place at which a run's evidence cannot be trusted.
type Damage struct {
	// File is relative to the run's folder. Line counts from 1, and is 0 for a whole file.
	File    string
	Line    int
	Problem string
	// Unsealed says that the log is whole as far as it goes, as when roguard was killed.
	Unsealed bool
}

// String names the place and the problem.
func (d *Damage) String() string {
	if d.Line == 0 {
		return d.File + ": " + d.Problem
	}
	return fmt.Sprintf("%s line %d: %s", d.File, d.Line, d.Problem)
}

// A parser turns lines into events and checks the chain. It does no I/O. After
// damage it still delivers what it can read.
type parser struct {
	run       Run
	decoder   decoder
	processes map[uint64]*Process
	digests   digests
	queue     queue // unused if its each is nil
	state     func(State)
}

func newParser(each func(Event) error) *parser {
	return &parser{
		processes: map[uint64]*Process{},
		digests:   digests{},
		queue:     queue{each: each, unconfirmed: map[uint64]int{}},
		state:     func(State) {},
	}
}

// line takes the next line.
func (p *parser) line(line *hashedLine) error {
	p.run.Lines++
	r, parseErr := p.decoder.decode(line.text)
	impossible := !r.isPossible(&p.run.Header)
	if p.run.Damage == nil {
		if problem := p.check(line, r, parseErr, impossible); problem != "" {
			p.damage(p.run.Lines, problem)
		} else if r.Kind == kindStart && (r.Version < 1 || r.Version > formatVersion) {
			return fmt.Errorf("the log has format version %d and this roguard reads up to version %d; upgrade roguard",
				r.Version, formatVersion)
		}
	}
	if parseErr == nil && !impossible {
		p.apply(r, &line.head)
	}
	return p.queue.deliver(false)
}

func (p *parser) check(line *hashedLine, r *record, parseErr error, impossible bool) (problem string) {
	want := uint64(p.run.Lines)
	switch {
	case p.run.Seal != "":
		return "appended after the seal"
	case parseErr != nil || !line.hasSum:
		return "not a record; the line was changed or inserted"
	case r.Seq != want:
		return fmt.Sprintf("holds record %d where %d belongs; lines were removed, inserted or reordered", r.Seq, want)
	case line.matched != len(line.head.sum(r.Kind)):
		return "does not match its hash; the line was changed"
	case (r.Kind == kindStart) != (want == 1):
		return "a log has one start record, on its first line"
	case impossible:
		return "an event that cannot have happened"
	}
	return ""
}

func (p *parser) apply(r *record, after *head) {
	switch r.Kind {
	case kindStart:
		if p.run.Lines == 1 {
			p.run.Header = r.header()
			p.run.Version = r.Version
		}
	case kindProcess:
		if p.queue.each != nil {
			p.processes[r.Seq] = r.process(p.processes[r.Parent])
		}
	case kindEvent:
		if p.queue.each != nil {
			p.queue.add(r.event(p.processes[r.Process]))
		}
	case kindResult:
		p.queue.confirm(r.Of, r.Error)
	case kindBefore, kindAfter:
		p.state(r.state(r.Kind == kindAfter))
	case kindForget:
		for _, seq := range r.Processes {
			delete(p.processes, seq)
		}
	default:
		p.applyToRun(r, after)
	}
}

// applyToRun is for the records that are about the run as a whole.
func (p *parser) applyToRun(r *record, after *head) {
	switch r.Kind {
	case kindFile:
		p.run.Files = append(p.run.Files, string(r.Name))
		p.digests[string(r.Name)] = r.SHA256
	case kindLeftover:
		p.run.Leftovers = append(p.run.Leftovers, Leftover{Path: string(r.Left), Kept: string(r.Kept)})
	case kindWarning:
		p.run.LaterWarnings = append(p.run.LaterWarnings, string(r.Text))
	case kindOverflow:
		p.run.Overflow = new(r.Overflow)
	case kindCheck:
		if r.Check != nil {
			p.run.Checks = append(p.run.Checks, r.Check.check(r.lineHead))
		}
	case kindTerminated:
		if r.Terminated != nil {
			p.run.Terminated = append(p.run.Terminated, r.Terminated.termination())
		}
	case kindRule:
		if r.Added != nil {
			added := AddedRule{Rule: r.Added.rule(), Seq: r.Seq, Time: time.Time(r.Time)}
			p.run.AddedRules = append(p.run.AddedRules, added)
		}
	case kindScan:
		p.run.Scan = r.scan()
	case kindSeal:
		p.run.Ended = time.Time(r.Time)
		p.run.Exit = r.Exit
		if p.run.Damage == nil {
			p.run.Seal = after.String()
		}
	default:
	}
}

// end takes the end of the file. tail says that part of a line came before it.
func (p *parser) end(live, tail bool) error {
	next := p.run.Lines + 1
	sealed := !p.run.Ended.IsZero()
	switch {
	case sealed && tail:
		p.damage(next, "appended after the seal")
	case sealed:
	case live:
		p.run.Live = true
	case tail:
		p.cutShort(next, "ends in the middle; the log was cut short, or roguard was killed")
	default:
		p.cutShort(next, "the seal is missing; the log was cut short, or roguard did not end cleanly")
	}
	return p.queue.deliver(true)
}

func (p *parser) damage(line int, problem string) {
	if p.run.Damage == nil {
		p.run.Damage = &Damage{File: LogName, Line: line, Problem: problem}
	}
}

func (p *parser) cutShort(line int, problem string) {
	if p.run.Damage == nil {
		p.run.Damage = &Damage{File: LogName, Line: line, Problem: problem, Unsealed: true}
	}
}
