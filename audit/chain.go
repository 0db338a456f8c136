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
func (h head) sum(of kind) []byte {
	if of == kindSeal {
		return h[:]
	}
	return h[:lineDigits/2]
}

// isHexOf reports whether digits are sum in lower-case hex.
func isHexOf(digits, sum []byte) bool {
	return bytes.Equal(digits, hex.AppendEncode(make([]byte, 0, sealDigits), sum))
}

func appendLine(out, body, sum []byte) []byte {
	out = append(append(out, body...), sumPrefix...)
	return append(hex.AppendEncode(out, sum), sumSuffix+"\n"...)
}

// splitLine undoes appendLine, but leaves the sum as digits.
func splitLine(line []byte) (body, digits []byte, ok bool) {
	line, ok = bytes.CutSuffix(line, []byte(sumSuffix+"\n"))
	at := bytes.LastIndex(line, []byte(sumPrefix))
	if !ok || at < 0 {
		return nil, nil, false
	}
	return line[:at], line[at+len(sumPrefix):], true
}
