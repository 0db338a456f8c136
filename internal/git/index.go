package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The layout is in gitformat-index(5).
const (
	statSize      = 40
	extendedFlags = 0x4000
)

var errIndex = errors.New("its index is unreadable, damaged or of an unknown version")

// Tracked returns the paths in the index, sorted and relative to Root. A folder
// that a sparse index leaves out is one path.
func (r Repository) Tracked() ([]string, error) {
	file := filepath.Join(r.Folder, "index")
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	hashSize := r.Hash().Size()
	names, link, err := parseIndex(read(file), hashSize)
	if err != nil {
		return nil, err
	}
	// A split index holds only the changes to a shared one.
	if id := link.take(hashSize); len(bytes.Trim(id, "\x00")) > 0 {
		shared, _, err := parseIndex(read(filepath.Join(r.Folder, "sharedindex."+hex.EncodeToString(id))), hashSize)
		if err != nil {
			return nil, err
		}
		link.eachBit(len(shared), func(deleted int) { shared[deleted] = "" })
		names = append(names, shared...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), nil
}

// parseIndex returns the entries' names, and the "link" extension if there is one.
func parseIndex(data []byte, hashSize int) (names []string, link cursor, err error) {
	c := cursor{rest: data}
	signature, version, count := string(c.take(4)), c.number(4), c.number(4)
	if signature != "DIRC" || version < 2 || version > 4 {
		return nil, link, errIndex
	}
	room := maxFileSize // version 4 can spell long names in a few bytes each
	for name := ""; count > 0 && !c.overrun; count-- {
		start := len(c.rest)
		c.take(statSize + hashSize)
		if c.number(2)&extendedFlags != 0 {
			c.take(2)
		}
		if version == 4 {
			name = name[:len(name)-c.offset(len(name))] + c.text()
		} else {
			name = c.text()
			c.take((len(c.rest) - start) & 7) // entries are padded to eight bytes
		}
		if room -= len(name); room < 0 {
			c.fail()
		}
		names = append(names, strings.TrimSuffix(name, "/"))
	}
	for len(c.rest) > hashSize {
		if kind, content := string(c.take(4)), c.take(int(c.number(4))); kind == "link" {
			link.rest = content
		}
	}
	if c.overrun {
		return nil, link, errIndex
	}
	return names, link, nil
}

// A cursor reads binary data. After an overrun it gives only zero values.
type cursor struct {
	rest    []byte
	overrun bool
}

func (c *cursor) fail() { c.rest, c.overrun = nil, true }

func (c *cursor) take(n int) (taken []byte) {
	if n < 0 || n > len(c.rest) {
		c.fail()
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) number(size int) uint64 {
	var padded [8]byte
	copy(padded[8-size:], c.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

func (c *cursor) text() string {
	text := c.take(bytes.IndexByte(c.rest, 0))
	c.take(1)
	return string(text)
}

// offset reads git's variable-length integer, which may not exceed limit.
func (c *cursor) offset(limit int) int {
	for n := 0; ; n = (n + 1) << 7 {
		b := int(c.number(1))
		if n |= b & 0x7f; n > limit {
			c.fail()
			return 0
		}
		if b&0x80 == 0 {
			return n
		}
	}
}

// eachBit visits the set bits below limit of an EWAH bitmap: runs of equal
// words, each followed by some literal ones.
func (c *cursor) eachBit(limit int, visit func(int)) {
	c.take(4)
	words := cursor{rest: c.take(8 * int(c.number(4)))}
	at := 0
	expand := func(word uint64) {
		for ; at < limit; word >>= 1 {
			if word&1 != 0 {
				visit(at)
			}
			if at++; at%64 == 0 {
				return
			}
		}
	}
	for len(words.rest) > 0 {
		marker := words.number(8)
		for run := uint32(marker >> 1); run > 0 && at < limit; run-- {
			expand(-(marker & 1))
		}
		for literals := marker >> 33; literals > 0 && len(words.rest) > 0; literals-- {
			expand(words.number(8))
		}
	}
}
