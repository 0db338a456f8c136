package custody

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/lib/watch"
)

const (
	extension  = ".jsonl"
	maxWatches = 4096
)

// folders watches those in which the clients' transcripts are looked for.
type folders struct {
	// watcher is nil if the machine has none to give.
	watcher *watch.Watcher
	byID    map[watch.ID]*folder
	// isBlind says that some folder cannot be watched.
	isBlind bool
}

type folder struct {
	// path is "" unless the folder itself is listed.
	path string
	// awaited are the names in it that are on the way to a folder which does not exist yet.
	awaited map[string]bool
}

func (f *folders) open() {
	f.watcher, _ = watch.New(maxWatches) // Polling takes its place.
	f.byID = map[watch.ID]*folder{}
}

func (f *folders) areWatched() bool { return f.watcher != nil && !f.isBlind }

// watch is due before a folder is listed. If it is missing, the nearest one above it is watched for it.
func (f *folders) watch(path string) {
	if f.watcher == nil {
		return
	}
	watched, err := f.add(path)
	if errors.Is(err, fs.ErrNotExist) {
		f.await(path)
		// It may have been made meanwhile.
		watched, err = f.add(path)
	}
	if err == nil {
		watched.path = path
	}
}

func (f *folders) await(path string) {
	parent := filepath.Dir(path)
	watched, err := f.add(parent)
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		f.await(parent)
		watched, err = f.add(parent)
	}
	if err == nil {
		watched.awaited[filepath.Base(path)] = true
	}
}

func (f *folders) add(path string) (*folder, error) {
	id, err := f.idOf(path)
	if err != nil {
		_, isLimit := errors.AsType[watch.Limit](err)
		f.isBlind = f.isBlind || isLimit
		return nil, err
	}
	if f.byID[id] == nil {
		f.byID[id] = &folder{awaited: map[string]bool{}}
	}
	return f.byID[id], nil
}

func (f *folders) idOf(path string) (watch.ID, error) {
	file, err := openFolder(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := watch.Supports(realfs.Folder{File: file}); err != nil {
		return 0, err
	}
	return f.watcher.Add(realfs.Folder{File: file})
}

// changes returns the known files that were touched since the last call, and whether there may be a new one.
func (f *folders) changes(isKnown func(file string) bool) (touched []string, isNews bool) {
	if f.watcher == nil {
		return nil, false
	}
	events, err := f.watcher.Read()
	isNews = err != nil
	for _, e := range events {
		in := f.byID[e.Folder]
		switch {
		case e.Kind == watch.Missed:
			isNews = true
		case in == nil:
		case e.Kind == watch.Ended:
			f.watcher.Remove(e.Folder)
			delete(f.byID, e.Folder)
			isNews = true
		case in.path == "":
			isNews = isNews || e.Kind == watch.Renamed && in.awaited[e.Name]
		case isKnown(filepath.Join(in.path, e.Name)):
			touched = append(touched, filepath.Join(in.path, e.Name))
		case e.Kind == watch.Renamed, filepath.Ext(e.Name) == extension:
			isNews = true
		}
	}
	return touched, isNews
}

func (f *folders) interrupt() {
	if f.watcher != nil {
		f.watcher.Interrupt()
	}
}

func (f *folders) close() {
	if f.watcher != nil {
		go f.watcher.Close() // The kernel takes some milliseconds over it.
		f.watcher = nil
	}
}
