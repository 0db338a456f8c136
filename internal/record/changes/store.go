package changes

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// contentFolder, in a run's, has each original under a number, and all else that was saved under its hash.
const contentFolder = "content"

func contentPath(name string) string { return contentFolder + "/" + name }

func copyName(number uint64) string { return strconv.FormatUint(number, 10) }

// A version is a file at one time: a change of any kind makes another.
type version struct {
	id                      realfs.ID
	size, modified, changed int64
}

func versionOf(stat *realfs.Stat) version {
	return version{stat.ID(), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}

// A Store fills contentFolder. It is safe for concurrent use.
type Store struct {
	run        *realfs.Tree
	room       room
	lastNumber atomic.Uint64

	mu     sync.Mutex
	opened realfs.Folder // -1 until the first need
	// ahead has the copies that were made before their request reached the gate.
	ahead map[version]*earlyCopy
	// written has the hashes that put has been given.
	written map[string]func() error
	// apart has the devices from which a hard link has failed as if across filesystems.
	apart map[uint64]bool

	// linksMu is held across each stat that leaves out our links, and each change to them.
	linksMu sync.RWMutex
	links   map[realfs.ID]bool
}

// An earlyCopy lets one request copy a file while the others that want it wait.
type earlyCopy struct {
	once sync.Once
	// number is 0 if the copy failed.
	number uint64
}

// OpenStore returns the store of a run, which the journals of all its roots share.
func OpenStore(runFolder string) (*Store, error) {
	run, err := realfs.Open(runFolder)
	if err != nil {
		return nil, err
	}
	return &Store{
		run: run, opened: realfs.Folder{File: -1},
		ahead: map[version]*earlyCopy{}, written: map[string]func() error{}, apart: map[uint64]bool{}, links: map[realfs.ID]bool{},
	}, nil
}

func (s *Store) folder() (realfs.Folder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened.File >= 0 {
		return s.opened, nil
	}
	var err error
	s.opened, err = s.run.MakeFolders(contentFolder)
	return s.opened, err
}

// Close removes the copies that no request came for.
func (s *Store) Close() {
	for _, early := range s.ahead {
		s.discard(early.wait())
	}
	s.opened.Close()
	s.run.Close()
}

func (s *Store) discard(number uint64) {
	if folder, err := s.folder(); err == nil && number != 0 {
		_ = folder.Remove(copyName(number), false) // It only takes up room.
	}
}

// mayLink reports whether the file itself could be kept once it loses its name. One
// with other names could still be changed under those, and so has to be copied.
func (s *Store) mayLink(stat *realfs.Stat) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	device := stat.ID().Device()
	return stat.IsRegular() && !stat.IsLinked() && device == s.run.ID().Device() && !s.apart[device]
}

// link keeps the file itself, which costs no copy.
func (s *Store) link(pin realfs.File, id realfs.ID) (number uint64, err error) {
	folder, err := s.folder()
	if err != nil {
		return 0, err
	}
	number = s.lastNumber.Add(1)
	err = s.relink(id, true, func() error { return folder.Link(copyName(number), pin) })
	if errors.Is(err, unix.EXDEV) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.apart[id.Device()] = true
	}
	return number, err
}

// unlink takes back link.
func (s *Store) unlink(number uint64, id realfs.ID) error {
	return s.relink(id, false, func() error { return s.opened.Remove(copyName(number), false) })
}

// unshare puts the copy in the place of a link, because the file itself is about to change.
func (s *Store) unshare(link, copied uint64, id realfs.ID) error {
	return s.relink(id, false, func() error { return s.opened.Rename(copyName(copied), s.opened, copyName(link), 0) })
}

func (s *Store) relink(id realfs.ID, isLinked bool, change func() error) error {
	s.linksMu.Lock()
	defer s.linksMu.Unlock()
	err := change()
	if err == nil && isLinked {
		s.links[id] = true
	} else if err == nil {
		delete(s.links, id)
	}
	return err
}

func (s *Store) stat(file realfs.File) (realfs.Stat, error) {
	s.linksMu.RLock()
	defer s.linksMu.RUnlock()
	stat, err := file.Stat()
	if s.links[stat.ID()] && stat.Nlink > 0 {
		stat.Nlink--
	}
	return stat, err
}

// copyAhead makes the copy that a call of copy will ask for.
func (s *Store) copyAhead(pin realfs.File, stat *realfs.Stat, length int64) {
	s.mu.Lock()
	early := s.ahead[versionOf(stat)]
	if early == nil {
		early = &earlyCopy{}
		s.ahead[versionOf(stat)] = early
	}
	s.mu.Unlock()
	early.once.Do(func() {
		early.number, _ = s.copyNow(pin, stat, length) // The gate will try again, and tell why not.
	})
}

func (e *earlyCopy) wait() (number uint64) {
	e.once.Do(func() {})
	return e.number
}

// copy keeps the first length bytes of a file.
func (s *Store) copy(pin realfs.File, stat *realfs.Stat, length int64) (number uint64, err error) {
	s.mu.Lock()
	early := s.ahead[versionOf(stat)]
	delete(s.ahead, versionOf(stat))
	s.mu.Unlock()
	if early != nil && early.wait() != 0 {
		return early.number, nil
	}
	err = insist(pin, func() (err error) {
		number, err = s.copyNow(pin, stat, length)
		return err
	})
	return number, err
}

func (s *Store) copyNow(pin realfs.File, stat *realfs.Stat, length int64) (uint64, error) {
	folder, err := s.folder()
	if err != nil {
		return 0, err
	}
	number := s.lastNumber.Add(1)
	if err := copyContent(pin, folder, copyName(number), min(length, stat.Size), s.room.with); err != nil {
		return 0, err
	}
	return number, nil
}

// put stores content under its hash, once however often it is asked.
func (s *Store) put(content []byte) (hash string, err error) {
	folder, err := s.folder()
	if err != nil {
		return "", err
	}
	hash = hashOfBytes(content)
	s.mu.Lock()
	write := s.written[hash]
	if write == nil {
		write = sync.OnceValue(func() error { return s.write(folder, hash, content) })
		s.written[hash] = write
	}
	s.mu.Unlock()
	if err := write(); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.written, hash) // There may be room later.
		return "", err
	}
	return hash, nil
}

func (s *Store) write(into realfs.Folder, name string, content []byte) error {
	return s.room.with(into, int64(len(content)), func() error { return into.WriteFile(name, content) })
}

// putXattrs returns "" if the file has none.
func (s *Store) putXattrs(pin realfs.File) (hash string, err error) {
	var xattrs map[string][]byte
	err = insist(pin, func() (err error) {
		xattrs, err = pin.Xattrs()
		return err
	})
	if err != nil || len(xattrs) == 0 {
		return "", err
	}
	return s.put(encodeXattrs(xattrs))
}

// EditedFolder is the part of a run's folder that has the edits from outside that the run destroyed.
const EditedFolder = "overwritten"

// setAside moves a copy to EditedFolder, and returns its path in the run's folder.
func (s *Store) setAside(number uint64) (string, error) {
	edited, err := s.run.MakeFolders(EditedFolder)
	if err != nil {
		return "", err
	}
	defer edited.Close()
	name := copyName(number)
	return EditedFolder + "/" + name, s.opened.Rename(name, edited, name, 0)
}
