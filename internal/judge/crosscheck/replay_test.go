package crosscheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNetChanges(t *testing.T) {
	for requests, want := range map[string]string{
		"write a +untouched, remove b +failed":                 "",
		"create a, write a, setattr a":                         "created a",
		"write a, setattr a, setattr b":                        "modified a, metadata b",
		"create a.tmp, rename a.tmp a +replaces":               "modified a",
		"create a.tmp, rename a.tmp a":                         "created a",
		"remove a, create a":                                   "modified a",
		"rename a a~, create a, remove a~":                     "modified a",
		"rename a.tmp a +staged +replaces":                     "modified a",
		"rename a a~ +to-staged":                               "deleted a",
		"rename a a~ +to-staged, create a":                     "modified a",
		"create .a.swp for=a, write a, remove .a.swp for=a":    "modified a",
		"create .a.swp for=a, remove .a.swp for=a":             "reverted .a.swp",
		"create a, remove a":                                   "reverted a",
		"rename a b, rename b a":                               "reverted a",
		"remove a, create a, remove a":                         "deleted a",
		"write a, rename a b, rename b c":                      "renamed c from a",
		"rename a b, remove b":                                 "deleted a",
		"rename a b +replaces":                                 "renamed b from a",
		"rename a b +exchange":                                 "renamed a from b, renamed b from a",
		"create t, link t a, remove t":                         "created a, reverted t",
		"write d/a, rename d e +folder, remove e/b":            "deleted d/b, renamed e from d, modified e/a",
		"mkdir t, create t/a, rename t d +folder":              "created d, created d/a",
		"remove d/a, remove d +folder, mkdir d, create d/a":    "modified d, modified d/a",
		"rename d e +folder, mkdir d, rename e/a d/a, xattr .": "metadata ., created d, reverted d/a, renamed e from d",
	} {
		s := newScenario()
		for request := range strings.SplitSeq(requests, ", ") {
			s.do(nil, "allow "+request)
		}
		var got []string
		for _, change := range s.judge().Changes {
			line := fmt.Sprintf("%s %s from %s", change.Kind, change.Path, change.From)
			got = append(got, strings.TrimSuffix(line, " from "))
		}
		assert.Equal(t, want, strings.Join(got, ", "), requests)
	}
}

func TestFileToolOwnsItsSaveAndItsFolders(t *testing.T) {
	s := newScenario()
	s.edit(
		"e", "/p/new/a.py", "allow mkdir new", "allow create new/a.py.tmp.2.ab",
		"allow rename new/a.py.tmp.2.ab new/a.py", "allow create other",
	)
	s.do(s.client, "allow mkdir new/later")
	got := map[string][]string{}
	for _, change := range s.judge().Changes {
		got[change.Path] = callsOf(change.Steps)
	}
	assert.Equal(t, map[string][]string{"new": {"e"}, "new/a.py": {"e"}, "other": {"-"}, "new/later": {"-"}}, got)
}
