package integration

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// sharedGroup is a supplementary group of alice's, and of the ordinary user's.
const sharedGroup = 2000

// A twinMount is a plain folder and a guarded one where everything is allowed.
type twinMount struct {
	t testing.TB
	// actors holds "me", who mounted, and on root's mount "alice" and "bob".
	actors                  map[string]actor
	plain, mounted, beneath string
	clock                   *os.File
	pairs                   int
}

func newTwinMount(t testing.TB, a account) *twinMount {
	t.Helper()
	if a.credential != nil {
		a.credential = &syscall.Credential{Uid: a.credential.Uid, Gid: a.credential.Gid, Groups: []uint32{sharedGroup}}
	}
	w := newWorld(t, a)
	w.sh("mkdir ../plain")
	beneath, err := os.Open(w.dir)
	require.NoError(t, err)
	clock, err := os.Create(filepath.Join(w.base, "clock"))
	require.NoError(t, err)
	m := &twinMount{
		t: t, actors: map[string]actor{"me": newActor(t, a.credential)},
		plain: filepath.Join(w.base, "plain"), mounted: w.dir, beneath: fdPath(int(beneath.Fd())), clock: clock,
	}
	if a.name == root.name {
		m.actors["alice"] = newActor(t, &syscall.Credential{Uid: 1001, Gid: 1001, Groups: []uint32{sharedGroup}})
		m.actors["bob"] = newActor(t, &syscall.Credential{Uid: 1002, Gid: 1002})
	}
	// In the foreground the server has a deadline, and its end frees any call that hangs.
	server := w.mountInForeground("--allow", ".", "--no-protect")
	t.Cleanup(func() {
		assert.NoError(t, server.Process.Signal(unix.SIGINT))
		assert.Zero(t, server.wait().status)
		_, _ = beneath.Close(), clock.Close()
		w.outside().ok("chmod", "-R", "u+rwx", m.plain, w.dir)
	})
	return m
}

// tick returns a time that is later than every timestamp so far, and no later
// than any to come, however coarse the filesystem's clock is.
func (m *twinMount) tick() unix.Timespec {
	now := func() unix.Timespec {
		var stat unix.Stat_t
		require.NoError(m.t, m.clock.Chmod(0o600))
		require.NoError(m.t, unix.Fstat(int(m.clock.Fd()), &stat))
		return stat.Ctim
	}
	for start := now(); ; {
		if later := now(); later != start {
			return later
		}
	}
}

// Twins are two folders that start empty and get the same steps.
type twins struct {
	*twinMount
	disk, guard *side
	// known describes the plain folder's names and descriptors, as of the last step.
	known map[string]unix.Stat_t
}

func (m *twinMount) newTwins() *twins {
	m.pairs++
	name := "/" + strconv.Itoa(m.pairs)
	open := func(dir, beneath string) *side {
		s := &side{slots: [4]int{-1, -1, -1, -1}}
		var errs [4]error
		m.actors["me"].do(func() {
			errs[0], errs[1] = unix.Mkdir(dir+name, 0o777), unix.Chmod(dir+name, 0o777)
			s.root, errs[2] = unix.Open(dir+name, unix.O_PATH|unix.O_CLOEXEC, 0)
			s.beneath, errs[3] = unix.Open(beneath+name, unix.O_PATH|unix.O_CLOEXEC, 0)
		})
		require.Zero(m.t, errs)
		return s
	}
	for _, a := range m.actors {
		a.do(func() { unix.Umask(0) })
	}
	return &twins{twinMount: m, disk: open(m.plain, m.plain), guard: open(m.mounted, m.beneath)}
}

func (p *twins) close() {
	p.disk.close()
	p.guard.close()
}

// both applies a step to each folder.
func (p *twins) both(line string) (onDisk, guarded string) {
	words := strings.Fields(line)
	who, call := p.actors[words[0]], stepCalls[words[1]]
	require.True(p.t, who != nil && call != nil, "no such actor or call: %s", line)
	apply := func(s *side) string {
		if err := unix.Fchdir(s.root); err != nil {
			return err.Error()
		}
		return call(step{s, words[2:]})
	}
	who.do(func() { onDisk, guarded = apply(p.disk), apply(p.guard) })
	return onDisk, guarded
}

// compare applies a step, and returns its result on the disk. The error is the
// first difference in that result, or in any file's metadata afterwards.
func (p *twins) compare(line string) (result string, err error) {
	began := p.tick()
	result, guarded := p.both(line)
	if result != guarded {
		return result, fmt.Errorf("result: %s on the disk, %s through the mount", result, guarded)
	}
	p.actors["me"].do(func() { err = p.compareMetadata(began) })
	return result, err
}

// compareMetadata never lists the mount, which would refresh what the kernel has cached.
func (p *twins) compareMetadata(began unix.Timespec) error {
	p.known = map[string]unix.Stat_t{}
	for _, name := range shallowNames(fdPath(p.disk.root), ".", 4) {
		var disk, guard, beneath unix.Stat_t
		diskErr := unix.Fstatat(p.disk.root, name, &disk, unix.AT_SYMLINK_NOFOLLOW)
		guardErr := unix.Fstatat(p.guard.root, name, &guard, unix.AT_SYMLINK_NOFOLLOW)
		beneathErr := unix.Fstatat(p.guard.beneath, name, &beneath, unix.AT_SYMLINK_NOFOLLOW)
		want := outcome(metadata(&disk, began), diskErr)
		if got, under := outcome(metadata(&guard, began), guardErr), outcome(metadata(&beneath, began), beneathErr); got != want || under != want {
			return fmt.Errorf("%s:\n  disk:    %s\n  mount:   %s\n  beneath: %s", name, want, got, under)
		}
		if guard.Ino != beneath.Ino || guard.Mtim != beneath.Mtim || guard.Ctim != beneath.Ctim {
			return fmt.Errorf("%s: not the real inode and times:\n  mount:   %+v\n  beneath: %+v", name, guard, beneath)
		}
		p.known[name] = disk
	}
	for i := range p.disk.slots {
		var disk, guard unix.Stat_t
		diskErr, guardErr := unix.Fstat(p.disk.slots[i], &disk), unix.Fstat(p.guard.slots[i], &guard)
		if diskErr == nil && disk.Dev != p.known["."].Dev {
			continue // a socket's own inode is on neither side
		}
		if want, got := outcome(metadata(&disk, began), diskErr), outcome(metadata(&guard, began), guardErr); got != want {
			return fmt.Errorf("@%d:\n  disk:  %s\n  mount: %s", i, want, got)
		}
		if diskErr == nil {
			p.known["@"+strconv.Itoa(i)] = disk
		}
	}
	return nil
}

func shallowNames(base, name string, depth int) []string {
	found := []string{name}
	if info, err := os.Lstat(base + "/" + name); depth > 0 && err == nil && info.IsDir() {
		children, _ := namesIn(base + "/" + name) // compareTrees compares the errors
		for _, child := range children {
			found = append(found, shallowNames(base, filepath.Join(name, child), depth-1)...)
		}
	}
	return found
}

// metadata holds what must be equal in twin files.
func metadata(s *unix.Stat_t, began unix.Timespec) string {
	size := s.Size
	if s.Mode&unix.S_IFMT == unix.S_IFDIR {
		size = 0 // it depends on the folder's history
	}
	return fmt.Sprintf("mode %#o, %d:%d, %d links, %d bytes, mtime %s, ctime %s",
		s.Mode, s.Uid, s.Gid, s.Nlink, size, stamp(s.Mtim, began), stamp(s.Ctim, began))
}

// stamp is exact for the times that steps set, which lie outside 2020 to 2100.
func stamp(t, began unix.Timespec) string {
	switch {
	case t.Sec < 1577836800 || t.Sec > 4102444800:
		return fmt.Sprintf("%d.%09d", t.Sec, t.Nsec)
	case t.Nano() >= began.Nano():
		return "new"
	}
	return "old"
}

// compareTrees compares everything, through the mount as its owner and beneath it as ourselves.
func (p *twins) compareTrees() error {
	var disk, guard map[string]string
	p.actors["me"].do(func() { disk, guard = wholeTree(p.disk.root), wholeTree(p.guard.root) })
	if err := firstDifference("through the mount", disk, guard); err != nil {
		return err
	}
	return firstDifference("beneath the mount", wholeTree(p.disk.root), wholeTree(p.guard.beneath))
}

func firstDifference(where string, want, got map[string]string) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if want[name] != got[name] {
			return fmt.Errorf("at the end, %s:\n  on the disk: %s\n  %s: %s", name, want[name], where, got[name])
		}
	}
	return nil
}

func wholeTree(root int) map[string]string {
	tree, firstNames := map[string]string{}, map[uint64]string{}
	var visit func(folder int, name, path string)
	visit = func(folder int, name, path string) {
		at := fdPath(folder) + "/" + name
		var stat unix.Stat_t
		if err := unix.Lstat(at, &stat); err != nil {
			tree[path] = okOr(err)
			return
		}
		if firstNames[stat.Ino] == "" {
			firstNames[stat.Ino] = path
		}
		tree[path] = fmt.Sprintf("%s, inode of %s, %s", metadata(&stat, unix.Timespec{}), firstNames[stat.Ino], contentOf(at, &stat))
		if fd, err := unix.Open(at, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			children, _ := namesIn(at) // contentOf has the error
			for _, child := range children {
				visit(fd, child, path+"/"+child)
			}
			_ = unix.Close(fd)
		}
	}
	visit(root, ".", ".")
	return tree
}

func contentOf(path string, stat *unix.Stat_t) (content string) {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		data, err := os.ReadFile(path)
		content = outcome(digest(data), err)
	case unix.S_IFLNK:
		content = outcome(os.Readlink(path))
	case unix.S_IFDIR:
		content = outcome(namesIn(path))
	}
	names, err := xattrsOf(path, unix.Llistxattr)
	content += ", xattrs " + okOr(err)
	for _, name := range names {
		content += " " + name + "=" + filled(4096, func(b []byte) (int, error) { return unix.Lgetxattr(path, name, b) })
	}
	return content
}

// replay applies steps to fresh twins, and returns their first difference. A
// step may end in "=> RESULT", which must then be what both give.
func (m *twinMount) replay(steps []string) error {
	p := m.newTwins()
	defer p.close()
	for i, line := range steps {
		call, want, hasResult := strings.Cut(line, " => ")
		got, err := p.compare(call)
		if err == nil && hasResult && got != want {
			err = fmt.Errorf("both gave %s", got)
		}
		if err != nil {
			return fmt.Errorf("step %d, %s: %w", i+1, line, err)
		}
	}
	return p.compareTrees()
}

// stepsIn splits a script at newlines and semicolons.
func stepsIn(script string) (steps []string) {
	for line := range strings.FieldsFuncSeq(script, func(r rune) bool { return r == '\n' || r == ';' }) {
		if line = strings.TrimSpace(line); line != "" {
			steps = append(steps, line)
		}
	}
	return steps
}
