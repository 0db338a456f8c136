package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// droppedStashes returns the ids that the list of stashes had before, and no longer has.
func (w Rewrite) droppedStashes(files *reader) (dropped []string) {
	was, now := w.read(stashLog, files)
	list := refFile{format: reflog}
	kept := idSet{}
	for e := range list.updates(now) {
		kept[e.id] = true
	}
	for e := range list.updates(was) {
		if !kept[e.id] && len(dropped) < maxLosses {
			dropped = append(dropped, e.id)
		}
	}
	return dropped
}

// lostStashes leaves out those whose work lives on in a working tree, as after `git stash pop`.
func (w Rewrite) lostStashes(g *Database, dropped []string) (losses []Loss, err error) {
	for _, id := range dropped {
		loss := Loss{Kind: LostStash, Ref: stashRef, ID: id, File: stashLog, Deleted: true}
		found, err := g.list([]string{id}, "--no-walk")
		if err != nil {
			return losses, err
		}
		loss.Pruned = len(found) == 0
		if !loss.Pruned {
			loss.Detail = found[0].subject
			livesOn, err := w.livesOn(g, found[0])
			if err != nil {
				return losses, err
			}
			if livesOn {
				continue
			}
		}
		losses = append(losses, loss)
	}
	return losses, nil
}

// livesOn reports whether a working tree has each line's change that a stash holds. If the run applied a stash, one is
// enough, since it may have worked on from there.
func (w Rewrite) livesOn(g *Database, stash commit) (bool, error) {
	if len(stash.parents) == 0 {
		return false, nil
	}
	// The first parent is what the stash was made on, and a third has the untracked files.
	questions := append([]string{stash.id + " " + stash.parents[0]}, stash.parents[min(2, len(stash.parents)):]...)
	byCommit, err := g.changes(questions)
	if err != nil {
		return false, err
	}
	var changes []change
	var ids []string
	for _, list := range byCommit {
		for _, c := range list {
			changes = append(changes, c)
			ids = append(ids, c.from, c.to)
		}
	}
	blobs, _, err := g.blobs(ids)
	if err != nil {
		return false, err
	}
	for _, tree := range g.repository.worktrees() {
		if tree.Worktree == "" {
			continue
		}
		var kept, all int
		for _, c := range changes {
			var now []byte
			if filepath.IsLocal(c.path) {
				now, _ = readPlain(filepath.Join(tree.Worktree, c.path), maxBlob) // What is gone has no lines.
			}
			if _, isRead := blobs[c.to]; !isRead && IsID(c.to) {
				all++ // It is too large to compare, and has only the command's word for it.
				if w.Unstashed {
					kept++
				}
				continue
			}
			some, of := keptLines(blobs[c.from], blobs[c.to], string(now))
			kept += some
			all += of
		}
		if kept == all && (all > 0 || w.Unstashed) || kept > 0 && w.Unstashed {
			return true, nil
		}
	}
	return false, nil
}

// keptLines counts the lines that a change adds or removes, and those of them that are still so.
func keptLines(from, to, now string) (kept, all int) {
	linesOf := func(text string) idSet { return setOf(slices.Collect(strings.Lines(text))) }
	was, wanted, is := linesOf(from), linesOf(to), linesOf(now)
	for _, lines := range []idSet{was, wanted} {
		for line := range lines {
			if was[line] == wanted[line] {
				continue
			}
			all++
			if is[line] == wanted[line] {
				kept++
			}
		}
	}
	return kept, all
}
