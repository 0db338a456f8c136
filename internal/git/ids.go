package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
)

// Checksums are worked out here, not by git: they need no knowledge of a file's layout, and
// undo checks thousands of files, each through a descriptor.

// IsID reports whether text is the full id of an object. All zeros stands for no object.
func IsID(text string) bool {
	isFull := len(text) == 2*sha1.Size || len(text) == 2*sha256.Size
	return isFull && strings.Trim(text, "0123456789abcdef") == "" && strings.Trim(text, "0") != ""
}

type idSet = map[string]bool

func setOf(ids []string) idSet {
	set := idSet{}
	for _, id := range ids {
		set[id] = true
	}
	return set
}

func sorted(ids idSet) []string { return slices.Sorted(maps.Keys(ids)) }

// BlobID returns the id that git would give to content of the given size.
func (g *Database) BlobID(content io.Reader, size int64) (string, error) {
	g.hash.Reset()
	g.hash.Write(fmt.Appendf(nil, "blob %d\x00", size))
	_, err := io.CopyN(g.hash, content, size)
	return hex.EncodeToString(g.hash.Sum(nil)), err
}

// IsSoundObject reports whether a loose object's file holds what its id says.
func IsSoundObject(file io.Reader, id string) bool {
	content, err := zlib.NewReader(file)
	if err != nil {
		return false
	}
	sum := hashFor(id)
	_, err = io.Copy(sum, content)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == id
}

// IsSoundPackFile reports whether a pack, or an index of the pack with this id, ends in the checksum of the rest.
func IsSoundPackFile(file io.Reader, size int64, id string) bool {
	sum := hashFor(id)
	_, err := io.CopyN(sum, file, size-int64(sum.Size()))
	trailer, trailerErr := io.ReadAll(file)
	return errors.Join(err, trailerErr) == nil && bytes.Equal(trailer, sum.Sum(nil))
}

func hashFor(id string) hash.Hash {
	if len(id) == 2*sha256.Size {
		return sha256.New()
	}
	return sha1.New()
}
