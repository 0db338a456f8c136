package reftable

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
)

// Next returns a table that goes on top of the stack and points refs at ids, and the name that git would give it.
func (s *Stack) Next(refs map[string]string) (name string, table []byte, err error) {
	const blockSizeAt, firstUpdateAt, lastUpdateAt, maxBlock = 5, 8, 16, 1<<24 - 1
	if s.header == nil {
		return "", nil, errors.New("the reftable has no table")
	}
	update := binary.BigEndian.Uint64(s.header[lastUpdateAt:]) + 1
	size := len(s.header)
	table = append(slices.Clone(s.header), 'r', 0, 0, 0)
	binary.BigEndian.PutUint64(table[firstUpdateAt:], update)
	binary.BigEndian.PutUint64(table[lastUpdateAt:], update)
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		id, err := hex.DecodeString(refs[ref])
		if err != nil || len(id) != s.idSize() {
			return "", nil, fmt.Errorf("%q is no id in this reftable", refs[ref])
		}
		// No name shares its start with the one before, and all are of the table's first update.
		table = append(table, slices.Concat(varint(0), varint(len(ref)<<3|value), []byte(ref), varint(0), id)...)
	}
	// There is one block, and a search of it starts at its first record.
	table = append(append(table, uint24(size+4)...), 0, 1)
	if len(table) > maxBlock {
		return "", nil, errors.New("too many refs for one table")
	}
	copy(table[size+1:], uint24(len(table)))
	copy(table[blockSizeAt:], uint24(max(len(table), 4096)))
	footer := slices.Concat(table[:size], make([]byte, footerExtra-4))
	table = append(table, binary.BigEndian.AppendUint32(footer, crc32.ChecksumIEEE(footer))...)
	return fmt.Sprintf("0x%012x-0x%012x-%08x.ref", update, update, crc32.ChecksumIEEE(table)), table, nil
}

func uint24(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n))[1:] }

func varint(n int) []byte {
	encoded := []byte{byte(n & 0x7f)}
	for n >>= 7; n > 0; n >>= 7 {
		n--
		encoded = slices.Insert(encoded, 0, byte(n&0x7f|0x80))
	}
	return encoded
}
