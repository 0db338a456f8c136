package paths

import "io"

// IsWALDatabase reports whether a file is a SQLite database in WAL mode, which has -wal and -shm files beside it.
func IsWALDatabase(file io.ReaderAt) bool {
	const magic, readVersionOffset, walVersion = "SQLite format 3\x00", 19, 2
	var header [readVersionOffset + 1]byte
	_, err := file.ReadAt(header[:], 0)
	return err == nil && string(header[:len(magic)]) == magic && header[readVersionOffset] == walVersion
}
