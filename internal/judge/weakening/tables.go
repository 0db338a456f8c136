package weakening

import "slices"

// A table is a list of cases that is written out.
type table struct {
	// loop is what goes through the rows. It lies in a test, or around some.
	loop span
	rows []fact
}

type tables []table

// These bound the work for one file. A row counts once for each loop over it.
const (
	maxTables = 2000
	maxRows   = 200_000
)

// take returns the rows that a function goes through. A loop around several tests counts for the first alone.
func (all *tables) take(f *function) (rows []fact) {
	var seen []int
	*all = slices.DeleteFunc(*all, func(t table) bool {
		isIts := f.whole.holds(t.loop.start) || t.loop.holds(f.whole.start) && f.isTest
		if first := t.rows[0].start; isIts && !slices.Contains(seen, first) {
			seen = append(seen, first)
			rows = append(rows, t.rows...)
		}
		return isIts
	})
	return rows
}

// tables finds the lists that a file loops over, or has its runner loop over.
func (r *reader) tables() (found tables) {
	// assigned has where each name was last given a value, and before any such place where it first will be.
	assigned := map[string]int{}
	for i := range slices.Backward(r.code) {
		if name := r.assignedAt(i); name != "" {
			assigned[name] = i
		}
	}
	known := map[int][]fact{}
	for i, rows := 0, 0; i < len(r.code) && len(found) < maxTables && rows < maxRows; i++ {
		if name := r.assignedAt(i); name != "" {
			assigned[name] = i
		}
		cases, loop := r.loopAt(i)
		list := r.listIn(cases)
		for j := cases.start; list < 0 && j < cases.end; j++ {
			if at, ok := assigned[r.at(j)]; ok && !r.is(j-1, ".") {
				list = r.listIn(r.statement(at + 1))
			}
		}
		if list < 0 {
			continue
		}
		if known[list] == nil {
			for _, row := range r.split(r.inside(list), ",") {
				known[list] = append(known[list], r.fact(row))
			}
		}
		if known[list] != nil {
			found = append(found, table{loop, known[list]})
			rows += len(known[list])
		}
	}
	return found
}

// assignedAt returns the name that the operator at i gives a value to, or "".
func (r *reader) assignedAt(i int) string {
	if !r.is(i, "=", ":=") {
		return ""
	}
	name := r.previous(i)
	for j, n := name, 0; j > 0 && n < 12 && !r.breaksAt(j) && !r.opens(j-1); n++ {
		if j = r.previous(j); r.is(j, ":") {
			name = j - 1 // A type stands between.
		}
	}
	if !r.has(name, identifier) {
		return ""
	}
	return r.at(name)
}

// loopAt returns the expression with the cases of a loop that starts at i, and the whole of that loop.
func (r *reader) loopAt(i int) (cases, loop span) {
	switch {
	case r.is(i, "for") && r.block(i) > 0:
		open := r.block(i)
		head := span{i + 1, open}
		if r.is(i+1, "(") && r.next(i+1) == open {
			head = r.inside(i + 1)
		}
		if parts := r.split(head, "range", "in", "of", ":"); len(parts) > 1 && open < r.statement(i).end {
			return span{parts[1].start, head.end}, span{i, r.next(open)}
		}
	case !r.is(i+1, "("):
	case r.is(i, "forEach") && i > 1:
		return span{r.previous(i - 1), i - 1}, span{i, r.next(i + 1)}
	case r.is(i, "each", "ValueSource", "CsvSource"):
		return r.inside(i + 1), span{i, r.next(r.next(i + 1))}
	case r.is(i, "parametrize"):
		if arguments := r.split(r.inside(i+1), ","); len(arguments) > 1 {
			return arguments[1], span{i, i + 1}
		}
	case r.is(i, "of") && r.is(i-2, "Stream"):
		return span{i, r.next(i + 1)}, span{i, i + 1}
	}
	return span{}, span{}
}

// listIn returns the bracket of the last list that an expression writes out, or -1.
func (r *reader) listIn(s span) int {
	list := -1
	for i := s.start; i < s.end; i = r.next(i) {
		isAlone := i == s.start || r.is(i-1, "!", "&", "=")
		if r.is(i, "{") && !r.is(i-1, ")", "=>") || r.is(i, "[", "(") && isAlone && r.language != golang ||
			r.is(i, "(") && r.is(i-1, "of", "asList") {
			list = i
		}
	}
	return list
}
