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

// A Store fills contentFolder. It is safe for concurrent use.
type Store struct {
	run        *realfs.Tree // immutable
	room       room
	lastNumber atomic.Uint64

	mu     sync.Mutex    // guards the rest
	opened realfs.Folder // -1 until the first need
	// written has the hashes that put has been given.
	written map[string]func() error
	// apart has the devices from which a hard link has failed as if across filesystems.
	apart map[uint64]bool
	// links has each file that the store has ever set out to link to.
	links map[realfs.ID]*storeLink
}

// A storeLink says whether the store has a hard link to a file.
type storeLink struct {
	// mu is held across each stat that leaves the link out, and each change to it.
	mu     sync.Mutex
	exists bool
}

// OpenStore returns the store of a run, which the journals of all its roots share.
func OpenStore(runFolder string) (*Store, error) {
	run, err := realfs.Open(runFolder)
	if err != nil {
		return nil, err
	}
	return &Store{
		run: run, opened: realfs.Folder{File: -1},
		written: map[string]func() error{}, apart: map[uint64]bool{}, links: map[realfs.ID]*storeLink{},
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

// Close releases the run's folder.
func (s *Store) Close() {
	s.opened.Close()
	s.run.Close()
}

func (s *Store) discard(number uint64) {
	_ = s.opened.Remove(copyName(number), false) // It only takes up room.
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

func (s *Store) relink(id realfs.ID, exists bool, change func() error) error {
	s.mu.Lock()
	link := s.links[id]
	if link == nil {
		link = &storeLink{}
		s.links[id] = link
	}
	s.mu.Unlock()

	link.mu.Lock()
	defer link.mu.Unlock()
	err := change()
	if err == nil {
		link.exists = exists
	}
	return err
}

func (s *Store) stat(file realfs.File) (realfs.Stat, error) {
	stat, err := file.Stat()
	s.mu.Lock()
	link := s.links[stat.ID()]
	s.mu.Unlock()
	if link == nil {
		return stat, err
	}

	// The link may have come or gone since.
	link.mu.Lock()
	defer link.mu.Unlock()
	stat, err = file.Stat()
	if link.exists && stat.Nlink > 0 {
		stat.Nlink--
	}
	return stat, err
}

// copy keeps the first length bytes of a file. interrupt may be nil.
func (s *Store) copy(interrupt realfs.Interrupt, pin realfs.File, length int64) (uint64, error) {
	folder, err := s.folder()
	if err != nil {
		return 0, err
	}
	number := s.lastNumber.Add(1)
	return number, whileReadable(pin, func() error {
		return copyContent(interrupt, pin, folder, copyName(number), length, &s.room)
	})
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
		write = sync.OnceValue(func() error {
			return s.room.with(folder, int64(len(content)), func() error { return folder.WriteFile(hash, content) })
		})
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

// putXattrs returns "" if the file has none.
func (s *Store) putXattrs(pin realfs.File) (hash string, err error) {
	var xattrs map[string][]byte
	err = whileReadable(pin, func() (err error) {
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
