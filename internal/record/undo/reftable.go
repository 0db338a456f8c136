package undo

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/git/reftable"
	"github.com/roguard/roguard/internal/record/changes"
)

// planReftable puts all the tables back together, and adds one with the refs that keep the run's commits.
func (r *Repository) planReftable() {
	lists := r.stepsWhere(func(name string) bool {
		_, name = splitWorktree(name)
		return name == git.TableList
	})
	lists = slices.DeleteFunc(lists, func(s *Step) bool { return s.Action == done })
	if len(lists) == 0 {
		return
	}
	group := r.stepsWhere(func(name string) bool {
		_, name = splitWorktree(name)
		return strings.HasPrefix(name, "reftable/") || isCheckoutState(name)
	})
	r.addGroup(group)
	original, err := r.tablesAt(git.TableList, before)
	if err != nil {
		lists[0].refuse("git has since merged the tables that it named: " + err.Error())
		return
	}
	if slices.ContainsFunc(group, (*Step).isRefused) {
		return
	}
	if err := r.keepInReftable(original, lists); err != nil && !r.force && !r.Resumes {
		lists[0].refuseUnlessForced("undo cannot tell which commits it has to keep: " + err.Error())
	}
}

// tablesAt takes a file that the run left alone to have been as it is now. Git never changes a table.
func (r *Repository) tablesAt(list string, when moment) (*reftable.Stack, error) {
	return git.ReadTables(list, func(name string) (string, error) {
		content, err := r.contentAt(name, when)
		return string(content), err
	})
}

func (r *Repository) contentAt(name string, when moment) ([]byte, error) {
	if s := r.stepAt(name); s != nil {
		return r.readAt(s, when)
	}
	return changes.ReadFile(r.tree, path.Join(r.Folder, name))
}

func (r *Repository) keepInReftable(original *reftable.Stack, lists []*Step) error {
	var tips []string
	var moves []Move
	nameOf := map[string]string{}
	for _, list := range lists {
		worktree, _ := splitWorktree(r.nameOf(list))
		was, wasErr := r.tablesAt(r.nameOf(list), before)
		present, err := r.tablesAt(r.nameOf(list), now)
		if wasErr != nil {
			return wasErr
		} else if err != nil {
			continue // Git cannot read them either, so they lead to nothing.
		}
		names := slices.Concat(slices.Collect(maps.Keys(was.Refs)), slices.Collect(maps.Keys(present.Refs)))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			id := present.Refs[name]
			if id == was.Refs[name] || !isRefName(name) {
				continue
			}
			moves = append(moves, Move{Name: worktree + name, From: id, To: was.Refs[name], step: list})
			if git.IsID(id) {
				tips = append(tips, id)
				nameAfter(nameOf, id, worktree+name)
			}
		}
		logsWere := was.Logs()
		for name, content := range present.Logs() {
			log := reflog{content: [moments]string{before: logsWere[name], now: content}}
			tips = append(tips, log.idsOnlyAt(now, before)...)
		}
	}
	r.Moves = append(r.Moves, moves...)
	known := slices.Collect(maps.Values(original.Refs))
	known = slices.DeleteFunc(known, func(id string) bool { return !git.IsID(id) })
	commits, err := r.commitsOf(tips, known)
	if err != nil {
		return err
	}
	kept := r.keepers(commits, nameOf, func(name string) bool { return original.Refs[name] != "" })
	if len(kept) == 0 {
		return nil
	}
	return r.addTable(original, kept)
}

func (r *Repository) addTable(original *reftable.Stack, kept []Ref) error {
	refs := map[string]string{}
	for _, ref := range kept {
		refs[ref.Name] = ref.Value
	}
	name, table, err := original.Next(refs)
	if err != nil {
		return err
	}
	list, err := r.contentAt(git.TableList, before)
	if err != nil {
		return err
	}
	r.write(path.Join(path.Dir(git.TableList), name), table)
	r.write(git.TableList, slices.Concat(list, []byte(name+"\n")))
	r.addGroup([]*Step{r.stepAt(git.TableList), r.stepAt(path.Join(path.Dir(git.TableList), name))})
	r.Kept = append(r.Kept, kept...)
	return nil
}
