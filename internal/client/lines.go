package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const maxLineBytes = 128 << 20

// ByteOrderMark is what some editors put before a file's text.
const ByteOrderMark = "\ufeff"

// EachLine visits the lines of a transcript that are not blank, without their
// ends. A line is only valid during its visit.
func EachLine(source io.Reader, visit func(row int, line []byte)) error {
	lines := bufio.NewScanner(source)
	lines.Buffer(make([]byte, 0, 256<<10), maxLineBytes)
	row := 0
	for lines.Scan() {
		row++
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte(ByteOrderMark))); len(line) > 0 {
			visit(row, line)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", row+1, maxLineBytes>>20)
	}
	return lines.Err()
}
