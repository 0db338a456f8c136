package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"sort"
)

// An age is what the dates of the object store's files say of an object.
type age int

const (
	unknownAge age = iota // it is in a new pack, or borrowed from another repository
	fromBefore
	newlyWritten
)

// A pack's index starts with a header and 256 running counts, which the sorted ids follow: gitformat-pack(5).
const (
	indexHeader = "\xfftOc\x00\x00\x00\x02"
	indexIDs    = len(indexHeader) + 256*4
)

// A store tells objects' ages, also where no ref that was noted at the start leads to them.
type store struct {
	start    *Start
	folder   string
	oldPacks []packIndex
}

type packIndex struct {
	file  *os.File
	count int
}

func (s *Start) openStore(r Repository) (*store, error) {
	objects := &store{start: s, folder: r.Objects()}
	entries, err := readFolder(filepath.Join(objects.folder, "pack"), s.bounds.files)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".idx" {
			continue
		}
		file, info, err := Open(filepath.Join(objects.folder, "pack", entry.Name()))
		if err != nil {
			continue // its objects' ages stay unknown
		}
		var top [indexIDs]byte
		if _, err := file.ReadAt(top[:], 0); err == nil && s.predates(info) && bytes.HasPrefix(top[:], []byte(indexHeader)) {
			objects.oldPacks = append(objects.oldPacks, packIndex{file, int(binary.BigEndian.Uint32(top[indexIDs-4:]))})
		} else {
			file.Close()
		}
	}
	return objects, err
}

func (s *store) close() {
	for _, pack := range s.oldPacks {
		pack.file.Close()
	}
}

func (s *store) ageOf(id string) age {
	raw, _ := hex.DecodeString(id) // git printed it
	for _, pack := range s.oldPacks {
		if pack.has(raw) {
			return fromBefore
		}
	}
	switch info, err := os.Stat(filepath.Join(s.folder, id[:2], id[2:])); {
	case err != nil:
		return unknownAge
	case s.start.predates(info):
		return fromBefore
	}
	return newlyWritten
}

func (p packIndex) has(id []byte) bool {
	other := make([]byte, len(id))
	_, found := sort.Find(p.count, func(i int) int {
		if _, err := p.file.ReadAt(other, int64(indexIDs+i*len(id))); err != nil {
			return -1
		}
		return bytes.Compare(id, other)
	})
	return found
}
