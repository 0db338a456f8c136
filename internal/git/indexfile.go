package git

import (
	"bytes"
	"encoding/binary"
)

// This file reads an index without git, for the server, which cannot start git in a folder that it serves.
// gitformat-index(5) has the format.

// A Stamp is how git knows a file to be unchanged without reading it.
type Stamp struct{ Seconds, Nanoseconds, Size uint32 }

// CommittedFiles returns the stamp of each file in an index. It returns nil if the index may hold
// something that no commit does, or cannot be read.
func CommittedFiles(index []byte) map[string]Stamp {
	for _, idSize := range []int{20, 32} {
		if files, rest := readEntries(index, idSize); files != nil && hasWholeTree(rest, idSize) {
			return files
		}
	}
	return nil
}

func readEntries(index []byte, idSize int) (files map[string]Stamp, rest []byte) {
	const headerSize, statSize, extendedFlag = 12, 40, 0x40
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return nil, nil
	}
	number := binary.BigEndian.Uint32
	version, rest := number(index[4:]), index[headerSize:]
	files = map[string]Stamp{}
	var name []byte
	for range number(index[8:]) {
		start := statSize + idSize + 2
		if len(rest) < start+3 {
			return nil, nil
		}
		if rest[start-2]&extendedFlag != 0 {
			start += 2
		}
		kept := 0
		if version == 4 {
			dropped, size := readOffset(rest[start:])
			kept, start = len(name)-dropped, start+size
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length < 0 || kept < 0 {
			return nil, nil
		}
		name = append(name[:kept], rest[start:start+length]...)
		files[string(name)] = Stamp{number(rest[8:]), number(rest[12:]), number(rest[36:])}
		end := start + length + 1
		if version != 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return files, rest
}

// readOffset reads git's own form of a number of varying length. No path needs more than three bytes of it.
func readOffset(data []byte) (value, size int) {
	value = -1
	for size < min(len(data), 3) {
		value = (value+1)<<7 | int(data[size]&0x7f)
		size++
		if data[size-1]&0x80 == 0 {
			break
		}
	}
	return value, size
}

// hasWholeTree reports whether the extensions cache a tree for the whole index. Staging a change drops that.
func hasWholeTree(extensions []byte, idSize int) (isWhole bool) {
	const headerSize = 8
	for len(extensions) >= headerSize+idSize {
		size := uint64(binary.BigEndian.Uint32(extensions[4:]))
		name, body := string(extensions[:4]), extensions[headerSize:]
		if size > uint64(len(body)) || name == "link" { // A split index has the rest of its entries elsewhere.
			return false
		}
		if name == "TREE" {
			isWhole = !bytes.HasPrefix(body, []byte("\x00-"))
		}
		extensions = body[size:]
	}
	return isWhole && len(extensions) == idSize
}
