package custody

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A place is one that is being followed.
type place struct {
	Place
	// resolved is its folder as the log names it.
	resolved string
	// links has the targets of the symbolic links directly in it, by their names.
	links map[string]string
}

// logged returns a path in its folder as the log names it.
func (p place) logged(file string) string {
	rel := strings.TrimPrefix(file, path.Clean(p.folder())+"/")
	if top, rest, _ := strings.Cut(rel, "/"); p.links[top] != "" {
		return path.Join(p.links[top], rest)
	}
	return path.Join(p.resolved, rel)
}

// holds takes a path as the log names it.
func (p place) holds(name string) bool {
	for _, target := range p.links {
		if paths.Within(name, target) {
			return true
		}
	}
	return paths.Within(name, p.resolved)
}

func (k *Keeper) addPlacesLocked(places []Place) {
	for _, p := range places {
		isSame := func(known place) bool { return known.Client == p.Client && known.folder() == p.folder() }
		if p.folder() == "" || slices.ContainsFunc(k.places, isSame) || k.isBehindOwnMount(p.folder()) {
			continue
		}
		if resolved, err := paths.Resolve(p.folder()); err == nil && !k.isBehindOwnMount(resolved) {
			k.places = append(k.places, place{p, resolved, paths.LinksIn(resolved)})
			k.lookInLocked(k.places[len(k.places)-1])
		}
	}
}

// isBehindOwnMount reports whether this process would pass the gate to read a path. The gate waits for it, so it
// must not. Such transcripts are read when the run has ended.
func (k *Keeper) isBehindOwnMount(file string) bool {
	isMounted := func(root audit.Root) bool { return root.Path != k.header.Dir && paths.Within(file, root.Path) }
	return k.header.Tier != audit.TierNamespace &&
		(paths.Within(file, k.header.Mountpoint) || slices.ContainsFunc(k.header.Roots, isMounted))
}

// lookLocked follows what is held, and takes what is new.
func (k *Keeper) lookLocked() {
	k.followAllLocked()
	for _, p := range k.places {
		k.lookInLocked(p)
	}
}

func (k *Keeper) lookInLocked(p place) {
	launch := p.Launch
	launch.OnList = k.folders.watch
	for _, conversation := range p.Client.Transcripts.Conversations(launch, k.header.Started) {
		var main *transcript
		for i, name := range conversation.Files {
			t := k.holdLocked(p, File{Name: name, Path: filepath.Join(conversation.Dir, name)})
			if i == 0 {
				main = t
			}
			// A client may group its files by what they say, which cannot be trusted once that has been changed.
			if t != nil && main != nil && (t.main == t || t.main.isIntact()) && t.isIntact() {
				t.main = main
			}
		}
	}
}

// holdLocked returns nil if the file cannot be held. It is then read when the run has ended.
func (k *Keeper) holdLocked(p place, file File) *transcript {
	if t := k.held[file.Path]; t != nil {
		return t
	}
	if t := k.adoptLocked(p, file.Path); t != nil || len(k.held) >= maxHeld() {
		return t
	}
	t := &transcript{
		number: len(k.held), place: p, name: file.Name, path: file.Path, since: k.header.Started, store: k.store,
	}
	t.main = t
	if t.begin() != nil {
		return nil
	}
	k.held[t.path] = t
	if _, isOurs := k.writers[t.loggedPath()]; isOurs {
		t.nameCopy()
	}
	return t
}

// maxHeld leaves most descriptors to the server.
func maxHeld() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // It cannot fail.
	return int(min(limit.Cur/16, 4096))
}

// adoptLocked returns the transcript that has moved to file, if any. Codex moves one to archive it, and Claude Code
// when it enters a worktree.
func (k *Keeper) adoptLocked(p place, file string) *transcript {
	for _, t := range k.held {
		if t.place.resolved == p.resolved && path.Base(t.path) == path.Base(file) && t.isGone() {
			delete(k.held, t.path)
			k.held[file] = t
			t.path = file
			t.follow()
			return t
		}
	}
	return nil
}

// findMovedLocked looks among the transcripts of all projects for those that are gone.
func (k *Keeper) findMovedLocked() {
	for _, p := range k.places {
		isMissed := func(t *transcript) bool { return t.place.resolved == p.resolved && t.isGone() }
		if !slices.ContainsFunc(k.transcriptsLocked(), isMissed) {
			continue
		}
		p.Launch.Dir = "/"
		for _, conversation := range p.Client.Transcripts.Conversations(p.Launch, k.header.Started) {
			for _, name := range conversation.Files {
				if file := filepath.Join(conversation.Dir, name); k.held[file] == nil {
					k.adoptLocked(p, file)
				}
			}
		}
	}
}

func (t *transcript) isGone() bool {
	_, err := os.Lstat(t.path)
	return err != nil
}
