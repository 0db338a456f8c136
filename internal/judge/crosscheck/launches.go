package crosscheck

import (
	"sort"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/toolchain"
)

// A launch is a process that the log shows to be a runner or a task. What a runner starts is none.
type launch struct {
	toolchain.Work
	Cause
	process *audit.Process
	// task is the nearest one above it. below has the jobs of the runners under it.
	task  *launch
	below toolchain.Job
	// first and last are the times of the events that it and its descendants made.
	first, last time.Time
	// exit is nil if the log does not say how it ended.
	exit *audit.Exit
}

// launches finds them among the processes of the events.
type launches struct {
	// all is in the order of their first event.
	all []*launch
	// nearest has, for each process, the launch that it is or belongs to.
	nearest processCache[*launch]
	byPID   map[int]*launch
}

// add returns the launch that an event belongs to, or nil.
func (ls *launches) add(e *audit.Event, cause Cause) *launch {
	nearest := ls.nearest.of(e.Process, func(p *audit.Process, above *launch) *launch {
		return ls.derive(p, above, cause, e.Time)
	})
	for l := nearest; l != nil; l = l.task {
		l.last = e.Time
	}
	return nearest
}

func (ls *launches) derive(p *audit.Process, above *launch, cause Cause, at time.Time) *launch {
	if above != nil && above.Call == nil && cause.isSure() {
		above = nil // It started the client.
	}
	if above != nil && above.IsRunner() {
		return above
	}
	work := toolchain.WorkOf(p.Argv)
	// A process shows up anew when it calls exec or sets its title, and is still at the same work.
	if same := ls.byPID[p.PID]; same != nil && same.Cause == cause && mayBeOneProcess(same.process, p) {
		if same.IsRunner() || !work.IsRunner() {
			return same
		}
		above = same
	}
	if runner := ls.abandoner(p, cause); runner != nil {
		return runner
	}
	if work.Tool == nil {
		return above
	}
	l := &launch{Work: work, Cause: cause, process: p, task: above, first: at}
	for task := above; task != nil && l.IsRunner(); task = task.task {
		task.below |= l.Jobs
	}
	ls.all = append(ls.all, l)
	ls.byPID[p.PID] = l
	return l
}

// mayBeOneProcess is for two with the same id. The later one may have lost its parent.
func mayBeOneProcess(earlier, later *audit.Process) bool {
	return earlier.SID == later.SID &&
		(later.Parent == nil || earlier.Parent != nil && earlier.Parent.PID == later.Parent.PID)
}

// abandoner returns the test runner that has probably left p behind, if p is an orphan.
func (ls *launches) abandoner(p *audit.Process, cause Cause) *launch {
	if p.Parent != nil || cause.Call == nil || len(ls.all) == 0 {
		return nil
	}
	last := ls.all[len(ls.all)-1]
	root := last.process
	for root.Parent != nil {
		root = root.Parent
	}
	if last.Call == cause.Call && last.IsRunner() && last.Jobs.Has(toolchain.Testing) && root.PID != p.PID {
		return last
	}
	return nil
}

// end gives each launch the first exit of its id that follows it, unless another process had the id by then.
func (ls *launches) end(exits []audit.Exit) {
	byPID := map[int][]*launch{}
	for _, l := range ls.all {
		byPID[l.process.PID] = append(byPID[l.process.PID], l)
	}
	for i, exit := range exits {
		holders := byPID[exit.PID]
		begun := sort.Search(len(holders), func(i int) bool { return holders[i].first.After(exit.Time) })
		if begun == 0 {
			continue
		}
		// A task may have replaced itself with its runner.
		for l := holders[begun-1]; l != nil && l.exit == nil && l.process.PID == exit.PID; l = l.task {
			l.exit = &exits[i]
		}
	}
}

// outermost returns the task that the launch ran under, or else the launch.
func (l *launch) outermost() *launch {
	for l.task != nil {
		l = l.task
	}
	return l
}

// isUnder reports whether the launch, or a task above it, has one of the jobs.
func (l *launch) isUnder(job toolchain.Job) bool {
	return l != nil && (l.Jobs.Has(job) || l.task.isUnder(job))
}
