package custody

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Conversation is a transcript, and after it those of its subagents.
type Conversation []File

// A File is a transcript. It is read from its copy, if there is one.
type File struct {
	// Name is the one to store it under, and Path is where the client keeps it, and Logged how the gate knows that.
	Name, Path, Logged string
	// held is nil if there is no copy.
	held  *transcript
	state string
	since time.Time
}

// Conversations lists those of a place that were written to since then, also if they are gone. Stop must come first.
func (k *Keeper) Conversations(p Place, since time.Time) (all []Conversation) {
	var held []*transcript
	if k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		held = k.transcriptsLocked()
	}
	// at has the index of each file's conversation.
	at := map[string]int{}
	add := func(main string, file File) {
		if _, known := at[file.Path]; known {
			return
		}
		if _, known := at[main]; !known {
			at[main] = len(all)
			all = append(all, nil)
		}
		at[file.Path] = at[main]
		all[at[main]] = append(all[at[main]], file)
	}
	for _, t := range held {
		if t.place.Client == p.Client && t.place.folder() == p.folder() {
			add(t.main.path, t.main.file())
			add(t.main.path, t.file())
		}
	}
	for _, found := range p.Client.Transcripts.Conversations(p.Launch, since) {
		for _, name := range found.Files {
			file := File{Name: name, Path: filepath.Join(found.Dir, name), state: p.folder(), since: since}
			file.Logged = file.Path
			add(filepath.Join(found.Dir, found.Files[0]), file)
		}
	}
	slices.SortStableFunc(all, func(a, b Conversation) int { return strings.Compare(a[0].Path, b[0].Path) })
	return all
}

func (t *transcript) file() File {
	return File{Name: t.name, Path: t.path, Logged: t.loggedPath(), held: t}
}

// Account is empty for a file without a copy.
func (f File) Account() Account {
	if f.held == nil {
		return Account{}
	}
	return f.held.settle().Account
}

// Use gives the client's own rows to use.
func (f File) Use(use func(io.Reader) error) error {
	if f.held != nil {
		return f.held.useRows(false, use)
	}
	file, err := openBelow(f.state, f.Path, f.since)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(whole(file))
}

// UseForged gives the other rows to use. The Account must have counted some.
func (f File) UseForged(use func(io.Reader) error) error { return f.held.useRows(true, use) }

func (t *transcript) useRows(areForged bool, use func(io.Reader) error) error {
	forged := t.settle().forged
	if forged == nil && !areForged {
		return use(whole(t.copy))
	}
	rows, sink := io.Pipe()
	defer rows.Close() //nolint:errcheck // it only ends the writer
	go func() {
		number := -1
		sink.CloseWithError(eachRow(whole(t.copy), func(row []byte, _ int64) (err error) {
			if number++; within(forged, number) == areForged {
				_, err = sink.Write(row)
			}
			return err
		}))
	}()
	return use(rows)
}
