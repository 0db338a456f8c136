package fuse

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// keepLeftovers empties the stage, once no request can come any more.
func (fs *filesystem) keepLeftovers() {
	fs.keepOnce.Do(func() {
		for _, left := range fs.nodes.allStaged() {
			if left.role.isPlaceholder() {
				fs.stage.discard(left.role)
			} else if fs.keep(left) != nil {
				return // the log has failed, which sealing will report; the files stay where they are
			}
		}
		_ = fs.stage.root.Remove(changes.StagingFolder, true) // it was never made, or holds what could not be moved
	})
}

// allStaged returns the staged names by their paths, in order.
func (t *nodeTable) allStaged() (members []member) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for n := range t.staged.nodes {
		if !n.detached {
			members = append(members, member{n.location().path, n, n.role})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return members
}

func (fs *filesystem) keep(left member) error {
	if left.node.folder != nil {
		if fs.stage.discard(left.role); len(fs.nodes.stagedIn(left.node)) > 0 {
			return nil // what is in it tells of it
		}
		return fs.log.Leave(audit.Leftover{Path: left.name})
	}
	kept := keptName(strings.TrimPrefix(fs.log.Name(left.name), "/"))
	if fs.store(left, kept) == nil {
		fs.stage.discard(left.role)
	} else {
		kept = left.role.slot
	}
	return fs.log.Leave(audit.Leftover{Path: left.name, Kept: kept})
}

// keptName escapes what would not survive in a CI artifact, which drops hidden
// files, and takes only names that every system allows.
func keptName(path string) string {
	name, isText := []byte(changes.LeftoverFolder+"/"), utf8.ValidString(path)
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' && !isText || strings.IndexByte(`%"*:<>?\|`, c) >= 0 || c == '.' && name[len(name)-1] == '/' {
			name = fmt.Appendf(name, "%%%02X", c)
		} else {
			name = append(name, c)
		}
	}
	return string(name)
}

// store keeps a symbolic link as a file that holds its target: a run's folder
// gets copied and unpacked, and must lead nowhere.
func (fs *filesystem) store(left member, name string) error {
	file, _, err := fs.stage.readable(left.role)
	if err != nil {
		return err
	}
	defer file.Close()
	if left.node.fileType == syscall.S_IFLNK {
		target, err := file.Readlink()
		if err != nil {
			return err
		}
		return fs.log.Store(name, bytes.NewReader(target))
	}
	content, err := file.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	return fs.log.Store(name, content)
}

// readable pins a staged file and lets us read it, whatever mode it was given.
// stat has that mode.
func (s *stage) readable(r *role) (file realfs.File, stat realfs.Stat, err error) {
	if file, err = s.tree.Pin(r.slot); err != nil {
		return -1, stat, err
	}
	if stat, err = file.Stat(); err == nil && stat.Mode&0o400 == 0 {
		err = file.Chmod(uint32(stat.Mode)&0o7777 | 0o400)
	}
	if err != nil {
		file.Close()
	}
	return file, stat, err
}
