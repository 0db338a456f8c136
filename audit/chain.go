package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
)

// A head is the hash of the log so far. An empty log's is zero.
type head [sha256.Size]byte

const (
	sumPrefix = `,"sum":"`
	sumSuffix = `"}`
	// A line carries only enough of the head to show where damage starts. The
	// chain itself, and the seal, use all of it.
	lineDigits = 16
	sealDigits = 2 * sha256.Size
)

// next returns the head after a line whose text before the sum is body.
func (h head) next(body []byte) (next head) {
	hash := sha256.New()
	hash.Write(h[:])
	hash.Write(body)
	hash.Sum(next[:0])
	return next
}

func (h head) String() string { return hex.EncodeToString(h[:]) }

// sum returns the part of the head that a line of this kind carries.
func (h head) sum(of kind) string {
	if of == kindSeal {
		return h.String()
	}
	return hex.EncodeToString(h[:lineDigits/2])
}

func appendLine(out, body []byte, sum string) []byte {
	out = append(append(out, body...), sumPrefix...)
	return append(append(out, sum...), sumSuffix+"\n"...)
}

// splitLine undoes appendLine.
func splitLine(line []byte) (body []byte, sum string, ok bool) {
	line, ok = bytes.CutSuffix(line, []byte(sumSuffix+"\n"))
	at := bytes.LastIndex(line, []byte(sumPrefix))
	if !ok || at < 0 {
		return nil, "", false
	}
	return line[:at], string(line[at+len(sumPrefix):]), true
}
