// Package reftable reads and writes the tables in which git 2.45 and later can keep refs and their logs.
// Git's Documentation/technical/reftable.adoc has the format. Git itself is not asked, since the system's may be older
// than the one that made the repository, and since a run's originals are no repository.
package reftable

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	magic = "REFT"
	// footerExtra is what a footer has besides a copy of the header: five positions and a checksum.
	footerExtra = 5*8 + 4
	// maxUnpacked bounds what names and logs may come to, since both are compressed.
	maxUnpacked = 256 << 20
)

// The types of a ref's record. A log's record is a deletion or a value.
const (
	deletion = iota
	value
	peeled
	symbolic
)

var errFormat = errors.New("it is not a sound reftable")

// A Stack is what a list of tables comes to. The zero Stack is empty.
type Stack struct {
	// Refs has each ref's value: an id, or "ref: NAME".
	Refs map[string]string
	// logs has each line by its key, which is the ref's name, a NUL, and a number that is less for a later line.
	logs map[string]string
	// header is that of the newest table.
	header   []byte
	unpacked int
}

// Logs returns each ref's log as git would keep it in a file.
func (s *Stack) Logs() map[string]string {
	lines := map[string][]string{}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(s.logs))) {
		name, _, _ := strings.Cut(key, "\x00")
		lines[name] = append(lines[name], s.logs[key])
	}
	logs := map[string]string{}
	for name := range lines {
		logs[name] = strings.Join(lines[name], "")
	}
	return logs
}

// Add lays a table over those before it.
func (s *Stack) Add(table []byte) error {
	header, blocks, err := open(table)
	if err != nil {
		return err
	}
	if s.header == nil {
		s.Refs, s.logs = map[string]string{}, map[string]string{}
	}
	s.header = header
	// The first block's length counts the header too.
	for start, at := 0, len(header); at < len(blocks); start = at {
		c := cursor{data: blocks[at:]}
		kind, length := c.number(1), int(c.number(3))-(at-start)-4
		var content []byte
		if kind == 'g' {
			content = c.inflate(length)
		} else {
			content = c.take(length)
		}
		if c.failed || (kind == 'r' || kind == 'g') && !s.addBlock(content, kind == 'g') {
			return errFormat
		}
		at = len(blocks) - len(bytes.TrimLeft(c.data, "\x00"))
	}
	return nil
}

// open returns a table's header, and the table without its footer.
func open(table []byte) (header, blocks []byte, err error) {
	sizes := map[string]int{magic + "\x01": 24, magic + "\x02": 28}
	size := sizes[string(table[:min(len(table), len(magic)+1)])]
	if size == 0 || len(table) < 2*size+footerExtra {
		return nil, nil, errFormat
	}
	footer := len(table) - size - footerExtra
	if crc32.ChecksumIEEE(table[footer:len(table)-4]) != binary.BigEndian.Uint32(table[len(table)-4:]) {
		return nil, nil, errFormat
	}
	return table[:size], table[:footer], nil
}

func (s *Stack) idSize() int {
	if string(s.header[24:]) == "s256" {
		return 32
	}
	return 20
}

// addBlock passes over the offsets at the block's end, which are only for searching it.
func (s *Stack) addBlock(block []byte, isLog bool) (ok bool) {
	if len(block) < 2 {
		return false
	}
	whole := cursor{data: block}
	c := cursor{data: whole.take(len(block) - 2 - 3*int(binary.BigEndian.Uint16(block[len(block)-2:])))}
	s.unpacked += len(block)
	for key := ""; len(c.data) > 0; {
		shared, sizeAndType := c.varint(), c.varint()
		s.unpacked += shared
		if shared > len(key) || s.unpacked > maxUnpacked {
			return false
		}
		key = key[:shared] + string(c.take(sizeAndType>>3))
		if isLog {
			s.addLog(&c, key, sizeAndType&7)
		} else {
			s.addRef(&c, key, sizeAndType&7)
		}
	}
	return !whole.failed && !c.failed
}

func (s *Stack) addRef(c *cursor, name string, kind int) {
	c.varint() // This is the number of the update.
	switch kind {
	case deletion:
		delete(s.Refs, name)
	case value, peeled:
		s.Refs[name] = hex.EncodeToString(c.take(s.idSize()))
		c.take((kind - value) * s.idSize())
	case symbolic:
		s.Refs[name] = "ref: " + c.text()
	default:
		c.fail()
	}
}

func (s *Stack) addLog(c *cursor, key string, kind int) {
	if kind == deletion {
		delete(s.logs, key)
		return
	}
	from, to := c.take(s.idSize()), c.take(s.idSize())
	name, address, time, zone := c.text(), c.text(), c.varint(), int16(c.number(2))
	line := fmt.Sprintf("%x %x %s <%s> %d %+05d\t%s", from, to, name, address, time, zone, c.text())
	s.logs[key] = strings.ReplaceAll(line, "\n", "") + "\n"
}

// A cursor reads from the start of data. Once it has failed, it has nothing left.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) fail() { *c = cursor{failed: true} }

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.fail()
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) number(size int) (n uint64) {
	for _, b := range c.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (c *cursor) varint() int {
	b := c.number(1)
	n := b & 0x7f
	for b&0x80 != 0 {
		if n >= 1<<48 {
			c.fail()
			return 0
		}
		b = c.number(1)
		n = (n+1)<<7 | b&0x7f
	}
	return int(n)
}

func (c *cursor) text() string { return string(c.take(c.varint())) }

func (c *cursor) inflate(length int) []byte {
	packed := bytes.NewReader(c.data)
	stream, err := zlib.NewReader(packed)
	if err != nil {
		c.fail()
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(stream, int64(length)+1))
	if err != nil || len(content) != length {
		c.fail()
		return nil
	}
	c.take(len(c.data) - packed.Len())
	return content
}
