package fuse

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// keepLeftovers empties the stage, once no request can come any more.
func (s *stage) keepLeftovers() {
	s.keepOnce.Do(func() {
		for _, left := range s.allNames() {
			if left.role.isPlaceholder() {
				s.discard(left.role)
			} else if s.keep(left) != nil {
				return // The log has failed, which sealing will report. The files stay where they are.
			}
		}
		_ = s.root.Remove(changes.StagingFolder, true) // It was never made, or holds what could not be moved.
	})
}

// allNames returns the staged names by their paths, in order.
func (s *stage) allNames() (names []stagedName) {
	s.fs.nodes.with(func() {
		for n := range s.fs.nodes.staged.nodes {
			if !n.detached {
				names = append(names, stagedName{n.locationLocked().path, n, n.role})
			}
		}
	})
	slices.SortFunc(names, byName)
	return names
}

func (s *stage) keep(left stagedName) error {
	if left.node.folder != nil {
		s.discard(left.role)
		if len(s.namesIn(left.node)) > 0 {
			return nil // What is in it tells of it.
		}
		return s.fs.log.Leave(audit.Leftover{Path: left.name})
	}
	kept := keptName(strings.TrimPrefix(s.fs.log.Name(left.name), "/"))
	if s.store(left, kept) == nil {
		s.discard(left.role)
	} else {
		kept = left.role.slot
	}
	return s.fs.log.Leave(audit.Leftover{Path: left.name, Kept: kept})
}

// keptName escapes what would not survive in a CI artifact, which drops hidden
// files, and takes only names that every system allows.
func keptName(path string) string {
	name := []byte(changes.LeftoverFolder + "/")
	isText := utf8.ValidString(path)
	for _, c := range []byte(path) {
		hides := c == '.' && name[len(name)-1] == '/'
		if hides || c < ' ' || c > '~' && !isText || strings.IndexByte(`%"*:<>?\|`, c) >= 0 {
			name = fmt.Appendf(name, "%%%02X", c)
		} else {
			name = append(name, c)
		}
	}
	return string(name)
}

// store keeps a symbolic link as a file that holds its target: a run's folder
// gets copied and unpacked, and must lead nowhere.
func (s *stage) store(left stagedName, name string) error {
	file, _, err := s.readable(left.role)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := changes.Open(file)
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // only read
	return s.fs.log.Store(name, content)
}
