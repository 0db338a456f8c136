package audit

import (
	"fmt"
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
			p.run.Damage = &Damage{File: LogName, Line: p.run.Lines, Problem: problem}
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
		if r.Purpose == Checkout {
			p.run.NoteWorktree(new(r.event(nil)))
		}
		if p.queue.each != nil {
			p.queue.add(r.event(p.processes[r.Process]))
		}
	case kindResult:
		p.queue.confirm(r.Of, r.Error)
	case kindBefore, kindAfter:
		p.state(r.state(r.Kind == kindAfter))
	case kindForget:
		for _, seq := range r.Forgotten {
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
		p.run.Files = append(p.run.Files, r.Name)
		p.digests[r.Name] = r.SHA256
	case kindLeftover:
		p.run.Leftovers = append(p.run.Leftovers, r.Leftover)
	case kindWarning:
		p.run.LaterWarnings = append(p.run.LaterWarnings, r.Warning)
	case kindOverflow:
		p.run.Overflow = new(r.Overflow)
	case kindCheck:
		if r.Check != nil {
			r.Check.Seq, r.Check.Ended = r.Seq, r.Time
			p.run.Checks = append(p.run.Checks, *r.Check)
		}
	case kindTerminated:
		if r.Terminated != nil {
			p.run.Terminated = append(p.run.Terminated, *r.Terminated)
		}
	case kindExit:
		if r.Exited != nil {
			r.Exited.Time = r.Time
			p.run.Exits = append(p.run.Exits, *r.Exited)
		}
	case kindRule:
		if r.Added != nil {
			p.run.AddedRules = append(p.run.AddedRules, AddedRule{Rule: *r.Added, Seq: r.Seq, Time: r.Time})
		}
	case kindCaches:
		if r.Caches != nil {
			p.run.Caches = *r.Caches
		}
	case kindScan:
		p.run.Scan = new(r.Scan)
	case kindSeal:
		p.run.Ended = r.Time
		p.run.Exit = r.Exit
		p.run.Ending = r.Ending
		if p.run.Damage == nil {
			p.run.Seal = after.String()
		}
	default:
	}
}

// end takes the end of the file. tail says that part of a line came before it.
func (p *parser) end(live, tail bool) error {
	sealed := !p.run.Ended.IsZero()
	var problem string
	switch {
	case sealed && tail:
		problem = "appended after the seal"
	case sealed:
	case live:
		p.run.Live = true
	case tail:
		problem = "ends in the middle; the log was cut short, or roguard was killed"
	default:
		problem = "the seal is missing; the log was cut short, or roguard did not end cleanly"
	}
	if problem != "" && p.run.Damage == nil {
		p.run.Damage = &Damage{File: LogName, Line: p.run.Lines + 1, Problem: problem, Unsealed: !sealed}
	}
	return p.queue.deliver(true)
}
