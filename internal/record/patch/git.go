package patch

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/roguard/roguard/audit"
)

// A version is a file before or after, as git sees it. The zero version does not exist.
type version struct {
	path, mode string
	content    []byte
}

func (src Source) versionOf(s audit.State, content []byte) version {
	mode := "100644"
	if s.Type == audit.Symlink {
		mode = "120000"
	} else if s.Mode&0o100 != 0 {
		mode = "100755"
	}
	// Both are absolute, so this cannot fail.
	name, _ := filepath.Rel(src.Base, filepath.Join(src.Dir, s.Path))
	return version{path: name, mode: mode, content: content}
}

func (v version) exists() bool   { return v.path != "" }
func (v version) isBinary() bool { return bytes.IndexByte(v.content, 0) >= 0 }

func (v version) blobID() []byte {
	if !v.exists() {
		return make([]byte, sha1.Size)
	}
	hash := sha1.New()
	hash.Write(fmt.Appendf(nil, "blob %d\x00", len(v.content)))
	hash.Write(v.content)
	return hash.Sum(nil)
}

// header is empty if git would see no change.
func header(was, now version) string {
	var lines string
	switch {
	case !was.exists():
		lines = "new file mode " + now.mode + "\n"
	case !now.exists():
		lines = "deleted file mode " + was.mode + "\n"
	case was.mode != now.mode:
		lines = "old mode " + was.mode + "\nnew mode " + now.mode + "\n"
	}
	from, to := cmp.Or(was.path, now.path), cmp.Or(now.path, was.path)
	if from != to {
		lines += "rename from " + quote(from) + "\nrename to " + quote(to) + "\n"
	}
	if !bytes.Equal(was.content, now.content) {
		lines += fmt.Sprintf("index %x..%x", was.blobID(), now.blobID())
		if was.mode == now.mode {
			lines += " " + now.mode
		}
		lines += "\n"
	}
	if lines == "" {
		return ""
	}
	return "diff --git " + quote("a/"+from) + " " + quote("b/"+to) + "\n" + lines
}

func textHeader(was, now version) string {
	label := func(prefix string, v version) string {
		switch {
		case !v.exists():
			return "/dev/null"
		case strings.Contains(v.path, " "):
			return quote(prefix+v.path) + "\t" // Otherwise patch(1) would end the name at the space.
		}
		return quote(prefix + v.path)
	}
	return "--- " + label("a/", was) + "\n+++ " + label("b/", now) + "\n"
}

func hunksOf(was, now version) string {
	_, hunks, _ := bytes.Cut(diff.Diff("", was.content, "", now.content), []byte("@@"))
	return "@@" + string(hunks)
}

// quote spells a name as git does by default: in ASCII alone.
func quote(name string) string {
	var out []byte
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b < ' ' || b > '~':
			out = fmt.Appendf(out, `\%03o`, b)
		default:
			out = append(out, b)
		}
	}
	if len(out) == len(name) {
		return name
	}
	return `"` + string(out) + `"`
}

// BinaryMark is the line of a Patch from which on the content is encoded.
const BinaryMark = "GIT binary patch\n"

// binaryBody has both contents, so that the patch applies in reverse too.
func binaryBody(was, now version) string {
	return BinaryMark + literal(now.content) + literal(was.content)
}

// literal deflates content, and spells it in git's base 85. A letter gives each line's length.
func literal(content []byte) string {
	const (
		digits  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
		perLine = 52
	)
	var packed bytes.Buffer
	deflater := zlib.NewWriter(&packed)
	_, _ = deflater.Write(content) // Writing to a buffer cannot fail.
	_ = deflater.Close()
	out := fmt.Appendf(nil, "literal %d\n", len(content))
	for line := range slices.Chunk(packed.Bytes(), perLine) {
		out = append(out, digits[strings.IndexByte(digits, 'A')+len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			n := binary.BigEndian.Uint32(padded[:])
			for unit := uint32(85 * 85 * 85 * 85); unit > 0; unit /= 85 {
				out = append(out, digits[n/unit%85])
			}
		}
		out = append(out, '\n')
	}
	return string(out) + "\n"
}
