// Package credential knows where well-known programs keep their users' keys, tokens and passwords: in which
// files, and in which variables. docs/credentials.md says what a run does about them.
package credential

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A Store is all that one program, or one kind of program, keeps secret.
type Store struct {
	// Name is for the banner.
	Name string
	// Paths are patterns that begin with /, ~ or a variable. Each covers all below it. Where the variable
	// has a default, both places count: what was kept in the old one is still a secret.
	Paths []string
	// PublicNames are patterns for the names, at any depth of Paths, of files that hold no secret.
	PublicNames []string
	// Variables hold a secret themselves.
	Variables []string
	// Programs are the agents that cannot log in without it.
	Programs []string

	// neededIf has files that make a build need those of Variables which they name.
	neededIf []string
	// read learns from the program's settings what further is secret, and what in Paths is public.
	read func(Machine) (secret, public []string)
}

// Stores returns the table. Neither the list nor a row may be changed.
func Stores() []Store { return slices.Clip(stores) }

// A Machine is where a command is about to start.
type Machine struct {
	// Home is "" if there is none. Dir is the working folder.
	Home, Dir string
	Getenv    func(name string) string
}

// A Secret is a place that holds credentials, or would. Its patterns are absolute.
type Secret struct {
	// Store is the Name of one, or a client's title.
	Store   string
	Pattern string
	// Folder is the program's own that holds it, or "".
	Folder string
	// Public and PublicNames are the exceptions, the latter as in Store.
	Public, PublicNames []string
	// Owners are the names of the clients whose own process may use it all the same.
	Owners []string
}

// Secrets returns the store's places on a machine.
func (s *Store) Secrets(m Machine) (secrets []Secret) {
	var named, public []string
	if s.read != nil {
		named, public = s.read(m)
	}
	for _, entry := range s.Paths {
		for _, pattern := range m.expand(entry) {
			secret := Secret{Store: s.Name, Pattern: pattern, Public: public, PublicNames: s.PublicNames}
			if !slices.Contains(sharedFolders, path.Dir(entry)) && path.Dir(pattern) != glob.Escape(m.Home) {
				secret.Folder = path.Dir(pattern)
			}
			secrets = append(secrets, secret)
		}
	}
	for _, pattern := range named {
		secrets = append(secrets, Secret{Store: s.Name, Pattern: pattern})
	}
	return secrets
}

// Withheld returns those of the store's variables that are set, and that no build needs.
func (s *Store) Withheld(m Machine) (names []string) {
	for _, name := range s.Variables {
		if m.Getenv(name) != "" && !m.mentions(s.neededIf, name) {
			names = append(names, name)
		}
	}
	return names
}

// expand turns one of the table's patterns into absolute ones.
func (m Machine) expand(pattern string) (absolute []string) {
	if path.IsAbs(pattern) {
		return []string{pattern}
	}
	first, rest, _ := strings.Cut(pattern, "/")
	for _, base := range m.places(first) {
		if full := path.Join(glob.Escape(base), rest); !slices.Contains(absolute, full) {
			absolute = append(absolute, full)
		}
	}
	return absolute
}

// places returns the paths that a name without wildcards may stand for.
func (m Machine) places(name string) (all []string) {
	first, rest, _ := strings.Cut(name, "/")
	variable, isVariable := strings.CutPrefix(first, "$")
	switch {
	case isVariable:
		for _, value := range filepath.SplitList(m.Getenv(variable)) {
			if place := m.absolute(value, m.Dir); place != "" {
				all = append(all, place)
			}
		}
		if usual := defaults[variable]; usual != "" {
			all = append(all, m.places(usual)...)
		}
	case first == ".":
		all = []string{m.Dir}
	case m.Home != "":
		all = []string{m.Home}
	}
	for i := range all {
		all[i] = filepath.Join(all[i], rest)
	}
	return all
}

// absolute takes a path as a user has written it. It returns "" if that is empty, or needs a home where there is none.
func (m Machine) absolute(name, from string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		name, from = rest, m.Home
	}
	if name == "" || from == "" && !filepath.IsAbs(name) {
		return ""
	}
	return paths.Absolute(from, name)
}

// mentions reports whether one of the files, which are named as in the table, holds the word.
func (m Machine) mentions(files []string, word string) bool {
	holds := func(file string) bool { return strings.Contains(readSettings(file), word) }
	return slices.ContainsFunc(files, func(name string) bool { return slices.ContainsFunc(m.places(name), holds) })
}

// readSettings returns "" for all but a regular file that can be read.
func readSettings(name string) string {
	const limit = 1 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, limit)) // What was read still counts.
	return string(content)
}
