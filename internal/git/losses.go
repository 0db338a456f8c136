package git

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Rewrite is what a run did to a git folder that it found. Names are relative to that folder. It is put together
// from the originals that the run saved, so nothing has to be noted at the start.
type Rewrite struct {
	// Folder is absolute.
	Folder string
	// Before has what each changed file of refs held, for the names that HoldsRefs. It is "" for a new one.
	Before map[string]string
	// Destroyed are the files from before that were removed or overwritten, for the names that HoldsObjects.
	Destroyed []string
	// Unstashed says that the run applied a stash.
	Unstashed bool

	// tabled has the files that a reftable now stands for, and is nil if there is none.
	tabled map[string]string
}

// LossKind is the sort of thing that was lost.
type LossKind string

// The kinds. LostHead is for commits that only a detached HEAD led to, and Damage for what git can no longer read.
// ArmedRemote is a new remote that is a folder with hooks, and DivertedPush a branch that now pushes to a new address.
// The Detail of those two is the key that says so.
const (
	LostBranch     LossKind = "branch"
	LostHead       LossKind = "head"
	LostTag        LossKind = "tag"
	LostStash      LossKind = "stash"
	LostRepository LossKind = "repository"
	Damage         LossKind = "damage"
	ArmedRemote    LossKind = "remote"
	DivertedPush   LossKind = "push"
)

// A Loss is a part of a repository's history that was there before a run, and that nothing leads to any more.
type Loss struct {
	Kind LossKind
	// Ref is the full name of what led to ID. File is the one whose change shows the loss.
	Ref, ID, File string
	// Detail is the subject of a commit or stash, or git's complaint about the Damage.
	Detail string
	// Commits counts those that were lost with a branch or a HEAD.
	Commits int
	// Deleted says that the ref is gone rather than moved, and Pruned that the object is gone too.
	Deleted, Pruned bool
}

const (
	configName = "config"
	stashRef   = "refs/stash"
	stashLog   = "logs/refs/stash"
	// maxLosses bounds the work for each kind.
	maxLosses = 100
)

// HoldsRefs reports whether a name in a git folder is a file that Rewrite.Before needs.
func HoldsRefs(name string) bool {
	ref := strings.TrimPrefix(name, "logs/")
	return !strings.HasSuffix(name, ".lock") && (name == PackedRefs || ref == stashRef || isHead(name) ||
		strings.HasPrefix(ref, branches) || strings.HasPrefix(name, tags) ||
		name == configName || isTable(name))
}

// HoldsObjects reports whether a name in a git folder is a file without which objects would be missing.
func HoldsObjects(name string) bool {
	folder, isObject := DirOfObject(strings.Replace(name, ".idx", ".pack", 1))
	return isObject && folder == "."
}

func isTable(name string) bool {
	isLinked, _ := path.Match("worktrees/*/reftable/*", name)
	return isLinked || path.Dir(name) == path.Dir(TableList)
}

func isHead(name string) bool {
	isLinked, _ := path.Match("worktrees/*/HEAD", name)
	return isLinked || name == head
}

// Losses starts git only if a ref from before has moved, or a file of objects has gone.
// With an error, it still returns those that it is sure of.
func (w Rewrite) Losses() ([]Loss, error) {
	if !isFile(filepath.Join(w.Folder, head)) {
		return []Loss{{Kind: LostRepository, File: head}}, nil
	}
	files := &reader{room: defaultBounds.bytes}
	losses := slices.Concat(w.brokenHead(files), w.newPushes(files))
	if damage, err := w.unpackTables(files); damage != nil || err != nil {
		return append(losses, damage...), err
	}
	moved, dropped := w.movedRefs(files), w.droppedStashes(files)
	if len(moved)+len(dropped)+len(w.Destroyed) == 0 || files.err != nil {
		return losses, files.err
	}
	r := FromGitDir(w.Folder)
	now, err := w.readRefs(r, files)
	if err != nil {
		return losses, err
	}
	g, err := newDatabase(r, defaultBounds, nil)
	if err != nil {
		return losses, err
	}
	defer g.Close()
	damage, damageErr := w.damage(g, now)
	if len(damage) > 0 {
		return append(losses, damage...), nil // Git could not tell what else is lost.
	}
	commits, commitsErr := w.lostCommits(g, moved, now, files)
	stashes, stashesErr := w.lostStashes(g, dropped)
	losses = slices.Concat(losses, commits, stashes, lostTags(g, moved, now))
	for i := range losses {
		if w.tabled != nil && losses[i].Ref != "" {
			losses[i].File = TableList
		}
	}
	return losses, errors.Join(damageErr, commitsErr, stashesErr)
}

// unpackTables lets the rest of this file take a reftable for the files that it stands for.
func (w *Rewrite) unpackTables(files *reader) (damage []Loss, err error) {
	if !isFile(filepath.Join(w.Folder, TableList)) && w.Before[TableList] == "" {
		return nil, nil
	}
	before, tabled := maps.Clone(w.Before), map[string]string{}
	for _, tree := range FromGitDir(w.Folder).worktrees() {
		folder, _ := paths.Relative(tree.GitDir, w.Folder)
		list := path.Join(folder, TableList)
		was, err := ReadTables(list, func(name string) (string, error) {
			content, _ := w.read(name, files)
			return content, files.err
		})
		if err != nil {
			return nil, err
		}
		now, err := ReadTables(filepath.Join(w.Folder, list), files.readOrFail)
		if files.err != nil {
			return nil, files.err
		} else if err != nil || len(now.Refs) == 0 && len(was.Refs) > 0 {
			damage = append(damage, Loss{Kind: Damage, File: list, Detail: "its reftable cannot be read"})
			continue
		}
		filesWas, filesNow := filesOf(was), filesOf(now)
		for name, content := range filesNow {
			tabled[path.Join(folder, name)] = content
		}
		for name, content := range filesWas {
			if content != filesNow[name] {
				before[path.Join(folder, name)] = content
			}
		}
	}
	w.Before, w.tabled = before, tabled
	return damage, nil
}

// read returns a file as it is now, and as it was before.
func (w Rewrite) read(name string, files *reader) (was, now string) {
	if w.tabled != nil {
		now = w.tabled[name]
	} else if file := filepath.Join(w.Folder, name); isFile(file) { // A ref's name may have become a folder of refs.
		now, _ = files.read(file)
	}
	if was, changed := w.Before[name]; changed {
		return was, now
	}
	return now, now
}

// movedRefs returns, as candidates, the refs from before that have another value now.
func (w Rewrite) movedRefs(files *reader) (moved []Loss) {
	listWas, listNow := w.read(PackedRefs, files)
	packedWas, packedNow := ParsePacked(listWas), ParsePacked(listNow)
	names := setOf(slices.Collect(maps.Keys(w.Before)))
	for name, id := range packedWas {
		names[name] = names[name] || packedNow[name] != id
	}
	for _, name := range sorted(names) {
		loss := Loss{Ref: name, File: name}
		switch {
		case !names[name] || !filepath.IsLocal(name):
			continue
		case strings.HasPrefix(name, branches):
			loss.Kind = LostBranch
		case strings.HasPrefix(name, tags):
			loss.Kind = LostTag
		// A submodule's HEAD is detached as a rule, and its project keeps the record of where it was.
		case isHead(name) && !strings.Contains(w.Folder, "/.git/modules/"):
			loss.Kind = LostHead
		default:
			continue
		}
		was, now := w.read(name, files)
		if was == now {
			loss.File = PackedRefs
		}
		loss.ID, now = refValue(was, packedWas[name]), refValue(now, packedNow[name])
		loss.Deleted = now == ""
		if IsID(loss.ID) && loss.ID != now {
			moved = append(moved, loss)
		}
	}
	return moved
}

func refValue(loose, packed string) string {
	if loose == "" {
		return packed
	}
	return strings.TrimSpace(loose)
}

// readRefs returns where each ref and each detached HEAD points now.
func (w Rewrite) readRefs(r Repository, files *reader) (map[string]string, error) {
	list, _ := files.read(filepath.Join(r.CommonDir, PackedRefs))
	refs := ParsePacked(list)
	names := lists.Without(slices.Collect(maps.Keys(w.tabled)), func(name string) bool { return !isRefName(name) })
	for _, tree := range r.worktrees() {
		folder, _ := paths.Relative(tree.GitDir, r.CommonDir)
		names = append(names, path.Join(folder, head))
	}
	for folders := []string{"refs"}; len(folders) > 0; folders = folders[1:] {
		entries, err := readFolder(filepath.Join(r.CommonDir, folders[0]), defaultBounds.files)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := folders[0] + "/" + entry.Name(); entry.IsDir() {
				folders = append(folders, name)
			} else if path.Ext(name) != ".lock" {
				names = append(names, name)
			}
		}
		if len(names)+len(folders) >= defaultBounds.files {
			return nil, errors.New("it has too many refs")
		}
	}
	for _, name := range names {
		_, content := w.read(name, files)
		refs[name] = strings.TrimSpace(content)
	}
	maps.DeleteFunc(refs, func(_, id string) bool { return !IsID(id) })
	return refs, files.err
}

// lostCommits keeps the branches and HEADs whose commits no ref leads to.
func (w Rewrite) lostCommits(g *Database, moved []Loss, now map[string]string, files *reader) ([]Loss, error) {
	var old, kept []string
	for _, loss := range moved {
		if loss.Kind != LostTag {
			old = append(old, loss.ID)
		}
	}
	if len(old) == 0 {
		return nil, nil
	}
	for name, id := range now {
		// Nobody looks for a branch's commits beneath a stash, or in what filter-branch leaves behind.
		if name != stashRef && !strings.HasPrefix(name, "refs/original/") {
			kept = append(kept, id)
		}
	}
	pruned, err := g.Missing(old)
	if err != nil {
		return nil, err
	}
	unreachable, err := g.list(revisions(old, kept))
	if err != nil {
		return nil, err
	}
	var losses []Loss
	for _, loss := range moved {
		at := slices.IndexFunc(unreachable, func(c commit) bool { return c.id == loss.ID })
		switch {
		case loss.Kind == LostTag, len(losses) == maxLosses:
		case pruned[loss.ID]:
			loss.Pruned = true
			losses = append(losses, loss)
		case at >= 0 && !w.wasOnlyPulled(g, loss, now[loss.Ref], files):
			behind := withAncestors(unreachable, idSet{loss.ID: true})
			lost := lists.Without(unreachable, func(c commit) bool { return !behind[c.id] })
			if loss.Deleted && wasMerged(g, lost, kept) {
				continue
			}
			loss.Commits = len(lost)
			loss.Detail = unreachable[at].subject
			losses = append(losses, loss)
		}
	}
	return losses, nil
}

// wasOnlyPulled reports whether `git pull --rebase` moved a branch, and the branch still has each commit's very
// change. That is how many people keep up with a remote.
func (w Rewrite) wasOnlyPulled(g *Database, loss Loss, tip string, files *reader) bool {
	was, now := w.read("logs/"+loss.Ref, files)
	isPulled := false
	for line := range strings.Lines(strings.TrimPrefix(now, was)) {
		_, message, _ := strings.Cut(line, "\t")
		isPulled = isPulled || strings.HasPrefix(message, "pull") && strings.Contains(message, "(finish)")
	}
	if !isPulled || tip == "" {
		return false
	}
	uncopied, err := g.run("", "rev-list", "--cherry-pick", "--right-only", "--no-merges", tip+"..."+loss.ID)
	return err == nil && uncopied == ""
}

// lostTags does not ask whether a tag's commit is reachable: the name is what a tag is for. A renamed one is not lost.
func lostTags(g *Database, moved []Loss, now map[string]string) (losses []Loss) {
	tagged := idSet{}
	for name, id := range now {
		tagged[id] = tagged[id] || strings.HasPrefix(name, tags)
	}
	var ids []string
	for _, loss := range moved {
		if loss.Kind == LostTag && (!loss.Deleted || !tagged[loss.ID]) && len(losses) < maxLosses {
			losses = append(losses, loss)
			ids = append(ids, loss.ID)
		}
	}
	pruned, _ := g.Missing(ids) // Only the advice depends on it.
	for i := range losses {
		losses[i].Pruned = pruned[losses[i].ID]
	}
	return losses
}
