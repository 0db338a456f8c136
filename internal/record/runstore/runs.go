// Package runstore looks over all of a user's runs, and chooses those to prune.
package runstore

import (
	"os"
	"path/filepath"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Run is one that is kept. Its Header is unverified, and empty but for the ID if it cannot be read.
type Run struct {
	audit.Run
	Bytes int64
	Stamp Stamp
	// Written is the time of the last write to its log.
	Written time.Time
	// Named says that the user chose its folder, which is therefore theirs to remove.
	Named bool
}

// All returns the runs that are kept, with the oldest first.
func All() ([]*Run, error) { return Filter{}.Runs() }

// A Filter chooses among the runs. A zero field chooses all.
type Filter struct {
	// Since leaves out those that were over by then.
	Since time.Time
	// Here is as in audit.RunsHere.
	Here bool
}

// Runs returns those that the filter chooses, with the oldest first.
func (f Filter) Runs() (runs []*Run, err error) {
	find := audit.Runs
	if f.Here {
		find = audit.RunsHere
	}
	folders, err := find()
	if err != nil {
		return nil, err
	}
	store, _ := audit.Store() // It has just been found.
	for _, folder := range folders {
		r := &Run{Named: !paths.Within(folder, filepath.Join(store, "runs"))}
		r.Run, err = audit.Peek(folder)
		if err != nil && !r.Named {
			r.ID = filepath.Base(folder)
		}
		for _, name := range []string{".", audit.LogName} {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil {
				r.Written = info.ModTime()
			}
		}
		if r.Live || !r.Written.Before(f.Since) || !r.Started.Before(f.Since) {
			r.Stamp, r.Bytes = survey(folder)
			runs = append(runs, r)
		}
	}
	return runs, nil
}

// Limits say what is kept. A zero field sets none.
type Limits struct {
	Since time.Time
	Bytes int64
}

// Beyond returns the runs that must go for the rest to be within the limits, the
// oldest first. A live one takes up room but stays, and a named one does neither.
func (l Limits) Beyond(all []*Run) (beyond []*Run) {
	var total int64
	var young []*Run
	for _, r := range all {
		switch {
		case r.Named:
		case r.Live:
			total += r.Bytes
		case r.Written.Before(l.Since):
			beyond = append(beyond, r)
		default:
			young = append(young, r)
			total += r.Bytes
		}
	}
	for _, r := range young {
		if l.Bytes > 0 && total > l.Bytes {
			beyond = append(beyond, r)
			total -= r.Bytes
		}
	}
	return beyond
}
