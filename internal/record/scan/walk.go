package scan

import (
	"errors"
	"io/fs"
	"math"
	"runtime"
	"sync"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// Another filesystem may be remote, dead, or change by itself as /proc does.
var errElsewhere = errors.New("another filesystem is mounted there")

var errTooMany = errors.New("it has too many names")

const noLimit = math.MaxInt

// A walker visits folders in parallel.
type walker struct {
	tree    *realfs.Tree
	root    realfs.Stat
	spare   chan struct{}
	running sync.WaitGroup
	// since is the start of the run, in nanoseconds, for a walk that has to tell what has changed by then. Otherwise 0.
	since int64
}

func (t *Tracker) newWalker() *walker {
	const maxWorkers = 16
	return &walker{tree: t.tree, root: t.rootStat, spare: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers))}
}

// start runs visit on a spare worker, or else at once.
func (w *walker) start(visit func()) {
	select {
	case w.spare <- struct{}{}:
		w.running.Go(func() {
			visit()
			<-w.spare
		})
	default:
		visit()
	}
}

// read returns the names in the folder at dir. One that cannot be described is opaque.
func (w *walker) read(dir string) ([]entry, error) { return w.readAtMost(dir, noLimit) }

func (w *walker) readAtMost(dir string, most int) ([]entry, error) {
	in, err := w.tree.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return w.describe(dir, in, most)
}

func (w *walker) describe(dir string, in realfs.Folder, most int) ([]entry, error) {
	names, err := in.Names()
	if err != nil {
		return nil, err
	}
	if len(names) > most {
		return nil, errTooMany
	}
	entries := make([]entry, 0, len(names))
	for _, name := range names {
		switch stat, err := in.StatOf(name); {
		case realfs.IsGone(err):
		case errors.Is(err, fs.ErrPermission):
			if dir != "." { // on macOS, the root's "." is the mount
				if _, err := in.StatOf("."); err != nil {
					return nil, err // it can be listed, but not entered
				}
			}
			fallthrough
		case err != nil:
			entries = append(entries, opaque(name, err))
		case stat.IsFolder() && stat.Dev != w.root.Dev:
			entries = append(entries, opaque(name, errElsewhere))
		default:
			entries = append(entries, w.markIfChanged(entryOf(name, &stat), &stat))
		}
	}
	return entries, nil
}

// opaque returns the entry for a name of which only its existence is known.
func opaque(name string, why error) entry {
	return entry{name: name, inside: &folder{unread: why.Error()}}
}

func (e *entry) isOpaque() bool { return e.state.fileType == 0 }

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
