package git

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/internal/git/reftable"
)

// This file reads the two places in which git keeps many refs at once.

const (
	// PackedRefs is the file that holds the refs which have no file of their own.
	PackedRefs = "packed-refs"
	// TableList names the tables of a reftable, the oldest first. It has all the refs, and their logs.
	TableList = "reftable/tables.list"
)

// ParsePacked returns the refs in PackedRefs. It passes over the lines that peel a tag, and over names that
// git would not write.
func ParsePacked(content string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(content) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if id = strings.ToLower(id); IsID(id) && isRefName(name) {
			refs[name] = id
		}
	}
	return refs
}

func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && path.Clean(name) == name && !strings.ContainsRune(name, 0)
}

// ReadTables returns what a reftable holds. list is the name of its TableList, and read returns a file's content.
func ReadTables(list string, read func(name string) (string, error)) (*reftable.Stack, error) {
	tables, err := joinTables(list, read)
	if err != nil {
		return nil, err
	}
	return parseTables(tables)
}

// joinTables returns the tables unparsed, each after its length, which is quick enough for the start of a run.
func joinTables(list string, read func(name string) (string, error)) (string, error) {
	names, err := read(list)
	if err != nil {
		return "", err
	}
	var joined []byte
	for name := range strings.FieldsSeq(names) {
		table, err := read(filepath.Join(filepath.Dir(list), filepath.Base(name)))
		if err != nil {
			return "", err
		}
		if table == "" {
			return "", fmt.Errorf("the reftable lacks its table %q", name)
		}
		joined = append(binary.BigEndian.AppendUint64(joined, uint64(len(table))), table...)
	}
	return string(joined), nil
}

func parseTables(joined string) (*reftable.Stack, error) {
	stack := &reftable.Stack{}
	for rest := []byte(joined); len(rest) > 0; {
		end := 8 + binary.BigEndian.Uint64(rest)
		if err := stack.Add(rest[8:end]); err != nil {
			return nil, fmt.Errorf("cannot read a table of refs: %w", err)
		}
		rest = rest[end:]
	}
	return stack, nil
}

// filesOf returns the files that would hold a reftable's refs and logs, by their names in a git folder.
func filesOf(stack *reftable.Stack) map[string]string {
	files := map[string]string{}
	for name, value := range stack.Refs {
		if name == head || isRefName(name) {
			files[name] = value + "\n"
		}
	}
	for name, log := range stack.Logs() {
		if name == head || isRefName(name) {
			files["logs/"+name] = log
		}
	}
	return files
}

// readRefFile returns what refFile.updates takes.
func (r *reader) readRefFile(f refFile) (content string, ok bool) {
	if f.format != reftableList {
		return r.read(f.file)
	}
	// Someone's git may merge the tables between the reading of the list and of a table.
	const tries = 3
	var err error
	for range tries {
		one := reader{room: r.room}
		if content, err = joinTables(f.file, one.readOrFail); err == nil {
			r.room = one.room
			return content, true
		}
	}
	r.err = cmp.Or(r.err, err)
	return "", false
}

func (r *reader) readOrFail(file string) (string, error) {
	if content, ok := r.read(file); ok {
		return content, nil
	}
	return "", r.err
}
