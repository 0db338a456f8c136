package changes

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// OpenTree opens the folder that a run guarded, unless a symbolic link has taken its place.
func OpenTree(dir string) (*realfs.Tree, error) {
	if resolved, err := paths.Resolve(dir); err == nil && resolved != dir {
		return nil, fmt.Errorf("%s, which the run guarded, now leads to %s; put the folder back in its place",
			dir, resolved)
	}
	tree, err := realfs.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s, which the run guarded: %w", dir, err)
	}
	return tree, nil
}

// endNow takes the tree as it is for the run's end.
func (r *Run) endNow(moves []audit.Event, strays []string) error {
	secrets, err := r.secrets(moves)
	if err != nil {
		return err
	}
	intact := map[uint64]audit.State{}
	for _, e := range r.byPath {
		if IsSecret(e.Before) && e.Before.Linked {
			secrets.inodes[e.Before.Inode] = true
		}
		if e.Before.Inode != 0 && !HasCopy(e.Before) && e.Before.Unsaved == "" {
			intact[e.Before.Inode] = e.Before
		}
	}
	add := func(name string) (isFolder bool) {
		now := Look(r.tree, name)
		was, known := intact[now.Inode]
		now.After = true
		now.Old = known && was.Type == now.Type && was.Size <= now.Size
		if HasContent(now) && secrets.cover(now) {
			now.Unsaved = audit.UnsavedSecret
		}
		if e := r.byPath[name]; e != nil && e.Before.Type != audit.Absent && r.Version > 1 {
			now.Xattrs = XattrsAt(r.tree, name)
		}
		r.add(now)
		return now.Type == audit.Folder
	}
	for _, name := range strays {
		r.add(audit.State{Path: name})
	}
	for _, e := range slices.Collect(maps.Values(r.byPath)) {
		if add(e.Path) && e.Before.Type != audit.Folder {
			walkWanted(r.tree, e.Path, add)
		}
	}
	return nil
}

// hidingRules rebuilds what the run hid in this root, by its own home folder and not today's.
func (r *Run) hidingRules() (*policy.Policy, error) {
	options := policy.Options{File: os.DevNull, NoProtect: true, Observe: r.Observe, Home: r.Home}
	if !r.IsFirst() {
		options.Roots = []audit.Root{r.Root}
	}
	for _, rule := range r.Rules {
		if rule.Kind == policy.DenyRead {
			options.DenyRead = append(options.DenyRead, rule.Pattern)
		}
	}
	rules, err := policy.Load(r.Roots[0].Path, options)
	// The log does not list the credentials, so all count, even those that the run was let read.
	if err == nil && r.Home != "" {
		var hidden []credential.Secret
		machine := credential.Machine{Home: r.Home, Dir: rules.Dir(), Getenv: os.Getenv}
		for _, store := range credential.Stores() {
			hidden = append(hidden, store.Secrets(machine)...)
		}
		rules, err = rules.Hide(hidden, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot tell which files the run's rules hid: %w", err)
	}
	own, _ := rules.Holding(r.Dir)
	return own, nil
}

func (r *Run) secrets(moves []audit.Event) (*secrets, error) {
	rules, err := r.hidingRules()
	if err != nil {
		return nil, err
	}
	s := newSecrets(rules, r.tree)
	for i := range moves {
		s.follow(&moves[i])
	}
	return s, nil
}
