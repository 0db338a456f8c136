package policy

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file finds the names of the clients' state, in the roots without a scan.

// keeping is what one root holds of the clients' state and the hooks' files. All versions of a policy share it.
type keeping struct {
	states  []*state
	hooks   hookGrant
	servers serverFiles
	owners  owners
}

// A state is one client's names in a root.
type state struct {
	client.Presence
	// folder is "" if that lies in another root.
	folder string
	// linked are the targets of its Links that lie in this root.
	linked []string

	settings, data, private, records, memory, ownMemory, forHooks, upkeep []matcher
	// settingsFolders may be made, and stay empty.
	settingsFolders []string
}

// WithClients returns the policy for a run that finds these clients. Where the state of one that is in use lies in no
// root, it becomes a further one, which need not exist yet.
func (p *Policy) WithClients(clients []client.Presence) (*Policy, error) {
	return p.changed(func(next *Policy) error {
		next.clients = clients
		for _, c := range clients {
			for _, folder := range foldersOf(c) {
				if err := next.attachState(c, folder); err != nil {
					return err
				}
			}
		}
		for _, root := range next.perRoot() {
			if root.scanned {
				continue
			}
			root.keeping = &keeping{owners: owners{roles: map[string]audit.Role{}}}
			root.keeping.hooks = newHookGrant(root.dir, p.home, clients)
			root.keeping.servers = newServerFiles(root.dir, clients)
			for _, c := range clients {
				s, err := newState(c, root.dir)
				if err != nil {
					return fmt.Errorf("cannot protect the state of %s: %w", c.Title, err)
				}
				root.keeping.states = append(root.keeping.states, s)
			}
		}
		return nil
	})
}

// Clients returns what was given to WithClients.
func (p *Policy) Clients() []client.Presence { return p.clients }

// foldersOf returns those that hold a client's state.
func foldersOf(c client.Presence) []string {
	targets := slices.Sorted(maps.Values(c.Links))
	targets = slices.DeleteFunc(targets, func(target string) bool { return !isFolder(target) })
	return append([]string{resolved(c.Folder)}, targets...)
}

func (p *Policy) attachState(c client.Presence, folder string) error {
	if !c.InUse || folder == "" || folder == "/" || p.innermost(folder) != nil {
		return nil
	}
	root := p.attach(Root{Path: folder})
	if !p.Protects() {
		return nil
	}
	return p.protectRoots(root)
}

// resolved returns "" for a name that is empty, or cannot be reached.
func resolved(name string) string {
	if target, err := paths.Resolve(name); name != "" && err == nil {
		return target
	}
	return ""
}

func newState(c client.Presence, root string) (s *state, err error) {
	s = &state{Presence: c}
	// add takes a pattern that goes on from an absolute path.
	add := func(to *[]matcher, start, rest string) {
		rel, inside := paths.Relative(start, root)
		if start == "" || !inside || err != nil {
			return
		}
		var pattern glob.Pattern
		pattern, err = glob.Compile(path.Clean(glob.Escape(rel) + rest))
		*to = append(*to, matcher{Rule: stateRule(c, strings.TrimPrefix(rest, "/")), glob: pattern})
	}
	folder := resolved(c.Folder)
	addAll := func(to *[]matcher, patterns ...string) {
		for _, pattern := range patterns {
			if pattern != "" {
				add(to, folder, "/"+pattern)
			}
			top, rest, _ := strings.Cut(pattern, "/")
			if target := c.Links[top]; target != "" {
				add(to, target, "/"+rest)
			}
		}
	}
	if rel, inside := paths.Relative(folder, root); folder != "" && inside {
		s.folder = rel
	}
	for _, target := range c.Links {
		if rel, inside := paths.Relative(target, root); inside {
			s.linked = append(s.linked, rel)
		}
	}
	for _, name := range c.Settings {
		addAll(&s.settings, glob.Escape(name))
		if rel, inside := paths.Relative(placeOf(c, folder, name), root); inside && strings.HasSuffix(name, "/") {
			s.settingsFolders = append(s.settingsFolders, rel)
		}
	}
	if c.ProfileSuffix != "" {
		addAll(&s.settings, "*"+glob.Escape(c.ProfileSuffix))
	}
	addAll(&s.data, c.Data...)
	addAll(&s.records, c.Records...)
	addAll(&s.memory, c.Memory)
	addAll(&s.forHooks, c.ForHooks...)
	addAll(&s.upkeep, c.Upkeep...)
	for _, name := range c.OwnMemory {
		addAll(&s.ownMemory, glob.Escape(name))
	}
	// A file's lock, temporaries and backups begin with its name. Where it is a link, they lie beside either end.
	private := []string{c.Config}
	for _, name := range slices.Concat(c.Logins, c.Private) {
		private = append(private, filepath.Join(c.Folder, name))
	}
	for _, name := range slices.DeleteFunc(private, func(name string) bool { return !filepath.IsAbs(name) }) {
		add(&s.private, filepath.Join(resolved(filepath.Dir(name)), filepath.Base(name)), "*")
		add(&s.private, resolved(name), "*")
	}
	if folder != root {
		add(&s.private, folder, ".lock")
	}
	return s, err
}

// placeOf returns the absolute path of a name in a client's resolved folder.
func placeOf(c client.Presence, folder, name string) string {
	if top, rest, _ := strings.Cut(name, "/"); c.Links[top] != "" {
		return filepath.Join(c.Links[top], rest)
	}
	return filepath.Join(folder, name)
}

func stateRule(c client.Presence, what string) Rule {
	return Rule{Kind: audit.RuleState, Pattern: c.Name + " " + what, Origin: builtIn}
}

// stateOf returns the state that path is a part of, or nil.
func (k *keeping) stateOf(name string) *state {
	for _, s := range k.states {
		if s.holds(name) || first(s.private, glob.Pattern.Covers, name) != nil {
			return s
		}
	}
	return nil
}

func (s *state) holds(name string) bool {
	isIn := func(folder string) bool { return folder == "." || folder != "" && paths.Within(name, folder) }
	return isIn(s.folder) || slices.ContainsFunc(s.linked, isIn)
}

// isAnchor reports whether a symbolic link of that name would tell a later run where the state lies.
func (s *state) isAnchor(name string) bool {
	return name == s.folder || slices.Contains(s.linked, name) ||
		path.Dir(name) == s.folder && !s.HasOwnRules(path.Base(name))
}

func covers(in []matcher, name string) bool { return first(in, glob.Pattern.Covers, name) != nil }
