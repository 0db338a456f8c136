package changes

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A file's extended attributes are stored as content is, in lines that docs/log-format.md describes.

func encodeXattrs(xattrs map[string][]byte) (lines []byte) {
	for _, name := range slices.Sorted(maps.Keys(xattrs)) {
		lines = fmt.Appendf(lines, "%s %s\n", name64(name), base64.StdEncoding.EncodeToString(xattrs[name]))
	}
	return lines
}

func name64(name string) string { return base64.StdEncoding.EncodeToString([]byte(name)) }

// xattrsHash returns what a pinned file's Xattrs would be now.
func xattrsHash(pin realfs.File) string {
	xattrs, _ := pin.Xattrs() // Those that cannot be read count as missing.
	if len(xattrs) == 0 {
		return ""
	}
	return hashOfBytes(encodeXattrs(xattrs))
}

// XattrsAt is xattrsHash for a path.
func XattrsAt(tree *realfs.Tree, name string) string {
	pin, err := tree.Pin(name)
	if err != nil {
		return ""
	}
	defer pin.Close()
	return xattrsHash(pin)
}

// Xattrs returns the extended attributes of a state, or a *DamageError.
func (r *Run) Xattrs(s audit.State) (map[string][]byte, error) {
	if s.Xattrs == "" {
		return nil, nil
	}
	lines, err := ReadFile(r.folder, contentPath(s.Xattrs))
	if err != nil || hashOfBytes(lines) != s.Xattrs {
		problem := "the saved attributes of " + s.Path + " are missing, or do not match their hash in the log"
		return nil, damage(contentPath(s.Xattrs), problem)
	}
	xattrs := map[string][]byte{}
	for line := range strings.Lines(string(lines)) {
		encodedName, encodedValue, _ := strings.Cut(line, " ")
		// The hash vouches for the lines.
		name, _ := base64.StdEncoding.DecodeString(encodedName)
		xattrs[string(name)], _ = base64.StdEncoding.DecodeString(encodedValue)
	}
	return xattrs, nil
}
