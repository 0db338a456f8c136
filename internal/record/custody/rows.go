package custody

import (
	"bufio"
	"bytes"
	"errors"
	"hash/maphash"
	"io"

	"github.com/roguard/roguard/internal/client"
)

// maxRowBytes is the longest line that a transcript's reader takes.
const maxRowBytes = 128<<20 - 1

// eachRow visits the lines, each with its end if it has one, and with the number of bytes that it had in the source.
// A row is only valid during its visit. An overlong one is cut, so that it spoils no other.
func eachRow(source io.Reader, visit func(row []byte, size int64) error) error {
	lines := bufio.NewReaderSize(source, 64<<10)
	var row []byte
	var size int64
	for {
		part, err := lines.ReadSlice('\n')
		size += int64(len(part))
		// A client that does not append leaves a hole before its next row, once the file has been shortened.
		if hole := bytes.LastIndexByte(part, 0); hole >= 0 {
			row, part = row[:0], part[hole+1:]
		}
		row = append(row, part[:min(len(part), maxRowBytes-len(row))]...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && len(row) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return visit(row, size)
		case err != nil:
			return err
		}
		row[len(row)-1] = '\n'
		if err := visit(row, size); err != nil {
			return err
		}
		row, size = row[:0], 0
	}
}

func isWhole(row []byte) bool { return row[len(row)-1] == '\n' }

// The agent does not know the seed, and so cannot make one row pass for another.
var seed = maphash.MakeSeed()

// A rowSet has the hashes of rows.
type rowSet map[uint64]struct{}

func hashOf(row []byte) uint64 { return maphash.Bytes(seed, bytes.TrimSpace(row)) }

func rowsOf(source io.Reader) (rowSet, error) {
	rows := rowSet{}
	return rows, eachRow(source, func(row []byte, _ int64) error {
		rows.add(row)
		return nil
	})
}

func (s rowSet) add(row []byte) { s[hashOf(row)] = struct{}{} }

func (s rowSet) has(row []byte) bool {
	_, found := s[hashOf(row)]
	return found
}

// stampOf returns the time that a row gives itself, as text. Every client's format has it under the same name.
func stampOf(row []byte) string {
	var fields struct {
		Timestamp string `json:"timestamp"`
	}
	_ = client.Decode(row, &fields) // It then has none.
	return fields.Timestamp
}
