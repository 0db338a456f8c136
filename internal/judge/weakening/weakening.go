// Package weakening compares a run's files before and after, and finds the tests that were weakened and the checks that
// were changed. It does no I/O of its own. docs/risks.md says what counts.
//
// Tests of every language are read alike: as tokens (tokens.go), in which it finds functions (functions.go) with their
// assertions and tables. tests.go pairs the old with the new, and looks for what an old one had in all that is new.
// For checks, commands.go follows a command to the scripts and targets that it runs, and settings.go knows the tools.
package weakening

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
)

// A Version returns what a file held at one time. Its error is fs.ErrNotExist if there was no file,
// fs.ErrPermission if the content is hidden, and any other if that cannot be had or has more than MaxFile bytes.
type Version func(name string) (string, error)

// These bound time and memory. A file of tests that is beyond them is reported as not compared.
const (
	MaxFile  = 2 << 20
	maxTotal = 24 << 20
)

// Changes are what a run did to the files of all its roots.
type Changes struct {
	// Dir is the first root, in which commands start. A name is relative to it, or absolute if it lies outside.
	Dir string
	// Names are the files that changed, in order.
	Names         []string
	Before, After Version
	// IsNewFolder reports whether a folder had none of the project's files at the start.
	IsNewFolder func(name string) bool
}

// A Finding is about one file.
type Finding struct {
	Path string
	// Text continues the path to a sentence, such as "deleted, with 3 tests". It may quote names from the file.
	Text string
	// Tests counts those that it concerns.
	Tests int
}

// An Edit is a file in which old tests, or what they expect, were changed in any way, and no other code was.
type Edit struct {
	Path string
	// HasNew says that the file also got new tests.
	HasNew bool
}

// both reads a file's two versions. One that is absent is empty.
func (c Changes) both(name string) (before, after string, err error) {
	before, errBefore := c.Before(name)
	after, errAfter := c.After(name)
	isAbsent := func(err error) bool { return errors.Is(err, fs.ErrNotExist) }
	return before, after, errors.Join(lists.Without([]error{errBefore, errAfter}, isAbsent)...)
}

func (v Version) has(name string) bool {
	_, err := v(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// Tests returns the files whose tests were weakened, and those whose tests were edited at all.
func (c Changes) Tests() (found []Finding, edits []Edit) {
	before, after, found := c.functions()
	for _, name := range c.Names {
		if isExpectation(name) && !IsLeftOut(name) && c.Before.has(name) {
			edits = append(edits, Edit{Path: name})
		}
	}
	harms, edited, extended := map[string]*harm{}, map[string]bool{}, map[string]bool{}
	comparison := compare(before, after)
	for _, p := range comparison.pairs {
		if p.before == nil {
			extended[p.after.path] = true
			continue
		}
		name := p.before.path
		if harms[name] == nil {
			harms[name] = &harm{}
		}
		comparison.judge(p, harms[name])
		edited[name] = edited[name] || p.isEdited()
	}
	for _, name := range c.Names {
		if h := harms[name]; h != nil && h.count() > 0 {
			found = append(found, Finding{name, h.describe(c.After.has(name)), h.count()})
		} else if edited[name] && (IsTest(name) || c.keepsItsCode(name)) {
			edits = append(edits, Edit{name, extended[name]})
		}
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return b.Tests - a.Tests })
	return found, edits
}

// functions reads the changed files that may hold tests.
func (c Changes) functions() (before, after []*function, unread []Finding) {
	room := maxTotal
	for _, name := range lists.Without(c.Names, IsLeftOut) {
		if !mayHoldTests(name) {
			continue
		}
		was, now, err := c.both(name)
		if languageOf(name) == rust && !IsTest(name) && !strings.Contains(was+now, "test") || isGenerated(was) {
			continue
		}
		room -= len(was) + len(now)
		switch {
		case err == nil && room >= 0:
			before = append(before, functionsIn(name, was)...)
			after = append(after, functionsIn(name, now)...)
		case !errors.Is(err, fs.ErrPermission) && IsTest(name) && c.Before.has(name):
			unread = append(unread, Finding{Path: name, Text: "changed, and is too much to compare or was not saved"})
		}
	}
	return before, after, unread
}

// keepsItsCode reports whether a file of Rust's is as it was up to its module of tests.
func (c Changes) keepsItsCode(name string) bool {
	const mark = "#[cfg(test)]"
	before, after, _ := c.both(name) // It has been read before.
	before, _, _ = strings.Cut(before, mark)
	return strings.HasPrefix(after, before+mark)
}

func (h *harm) count() int { return len(h.removed) + len(h.skipped) + len(h.thinned) }

func (h *harm) describe(isThere bool) string {
	if !isThere && !h.hasSurvivor && len(h.removed) == h.count() {
		return "deleted, with " + count(len(h.removed), "test")
	}
	var parts, lost []string
	if h.removed != nil {
		parts = append(parts, fmt.Sprintf("%s removed (%s)", count(len(h.removed), "test"), few(h.removed)))
	}
	if h.skipped != nil {
		parts = append(parts, fmt.Sprintf("%s skipped (%s)", count(len(h.skipped), "test"), few(h.skipped)))
	}
	if h.assertions > 0 {
		lost = append(lost, count(h.assertions, "assertion"))
	}
	if h.rows > 0 {
		lost = append(lost, count(h.rows, "case"))
	}
	if lost != nil {
		parts = append(parts, fmt.Sprintf("%s lost (in %s)", strings.Join(lost, " and "), few(h.thinned)))
	}
	return "has " + strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// few keeps a list of names to a part of a line.
func few(names []string) string {
	const shown, width = 2, 40
	names = slices.Clone(names)
	for i, name := range names {
		if runes := []rune(name); len(runes) > width {
			names[i] = string(runes[:width]) + "…"
		}
	}
	return lists.Abbreviate(names, shown)
}
