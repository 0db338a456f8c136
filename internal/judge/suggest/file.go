package suggest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/lib/escape"
)

// A file is a roguard.toml in the making. Whatever text it is given stays a comment, or one string.
type file struct{ strings.Builder }

// An entry is a line of a list. One that is off is written as a comment.
type entry struct {
	value, remark string
	off           bool
}

func entries(values ...string) (list []entry) {
	for _, value := range values {
		list = append(list, entry{value: value})
	}
	return list
}

// section begins a paragraph, with a comment if there is one.
func (f *file) section(comment ...string) {
	if f.Len() > 0 {
		f.WriteByte('\n')
	}
	for _, line := range comment {
		f.comment(line)
	}
}

func (f *file) comment(text string) { f.WriteString("# " + escape.Inert(text) + "\n") }

// notes adds a paragraph of comments, if there are any items.
func notes[T any](f *file, title string, items []T) {
	if len(items) > 0 {
		f.section(title)
	}
	for _, item := range items {
		f.comment(fmt.Sprint("  ", item))
	}
}

func (f *file) listIfAny(key string, list []entry) {
	if len(list) > 0 {
		f.list(key, list)
	}
}

func (f *file) list(key string, list []entry) {
	const width = 80
	values := make([]string, len(list))
	for i, e := range list {
		values[i] = quote(e.value)
	}
	line := fmt.Sprintf("%s = [%s]\n", key, strings.Join(values, ", "))
	if len(line) <= width && !slices.ContainsFunc(list, func(e entry) bool { return e.off || e.remark != "" }) {
		f.WriteString(line)
		return
	}
	f.WriteString(key + " = [\n")
	for i, e := range list {
		line := values[i] + ","
		if e.off {
			line = "# " + line
		}
		if e.remark != "" {
			line += " # " + escape.Inert(e.remark)
		}
		f.WriteString("  " + line + "\n")
	}
	f.WriteString("]\n")
}

// quote escapes more than TOML asks for, since the file is shown on a terminal.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case strconv.IsGraphic(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}
