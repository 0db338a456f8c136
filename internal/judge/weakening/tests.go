package weakening

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/lists"
)

// These say when two pieces of code are the same check in other words. They were tuned on real commits.
const (
	// renamedShare is how much of their words a test and its new self have in common.
	renamedShare = 0.6
	// keptLiterals and keptNames are how much of a check must turn up in new code for it to live on there.
	keptLiterals = 0.75
	keptNames    = 0.5
)

// maxSteps bounds the search for what became of tests. What has not turned up by then counts as lost.
const maxSteps = 20_000_000

// words is a set of names and literals. A literal starts with a quote.
type words map[string]bool

var isFiller = pattern(`^(_?[aA]ssert\w*|expect|require|to[A-Z]\w*|Equal|self|this|t|is|not|in|if|for|def|func|fn|` +
	`let|var|const|new|await|async|public|void|final|function|testing|T|Test|test|it|pytest|mut)$`)

func (w words) add(c code, s span) words {
	for i := s.start; i < s.end; i++ {
		switch t := c[i]; {
		case t.kind == identifier && !isFiller(t.text):
			w[t.text] = true
		case t.kind == number, t.kind == quoted && !isMessage(c, i):
			w[`"`+strings.Join(strings.Fields(strings.ReplaceAll(t.text, `\`, "")), " ")] = true
		}
	}
	return w
}

var takesOnlyMessages = pattern(`^((Error|Fatal|Log)f?|Run|fail|panic|ok|` +
	`(assert(Not)?)?(true|True|false|False|Null)|NoError|(Not)?Nil)$`)

// isMessage reports whether a string is only for people: a docstring, or what a failure prints.
func isMessage(c code, i int) bool {
	open := int(c[i].parent)
	isArgument := c.is(i-1, "(", ",") && c.is(i+1, ")", ",")
	return isArgument && (takesOnlyMessages(c.at(open-1)) || c.is(open-1, "!") && c.is(open-2, "assert", "panic")) ||
		c.is(i-1, "{") && c.breaksAt(i+1) && !c.is(i+1, "}")
}

// A pair is one function before and after. Either is nil if there was none.
type pair struct {
	before, after *function
	// gained are the words of the lines that are new, and of the helpers that those may call.
	gained words
}

// A comparison works out what became of each test.
type comparison struct {
	pairs []*pair
	// gainers are the pairs that have something new.
	gainers []*pair
	// arrived counts the facts that are new to their function, by their text.
	arrived map[string]int
	// helpers has those of all changed files, as they are now.
	helpers map[string]*function
	steps   int
}

func compare(before, after []*function) *comparison {
	c := &comparison{arrived: map[string]int{}, helpers: map[string]*function{}}
	for _, f := range after {
		if !f.isTest {
			c.helpers[f.name] = f
		}
	}
	body := func(f *function) string { return f.code.text(f.body) }
	for _, key := range []func(*function) string{
		func(f *function) string { return f.path + "\x00" + f.scope + f.name + "\x00" + body(f) },
		func(f *function) string { return f.path + "\x00" + f.scope + f.name },
		func(f *function) string { return f.name + "\x00" + body(f) },
		body,
		func(f *function) string { return f.name },
	} {
		before, after = c.pairBy(key, before, after)
	}
	before, after = c.pairAlike(before, after)
	for _, f := range before {
		c.pairs = append(c.pairs, &pair{before: f})
	}
	for _, f := range after {
		c.pairs = append(c.pairs, &pair{after: f})
	}
	for _, p := range c.pairs {
		c.noteGains(p)
	}
	return c
}

// pairBy pairs tests, and helpers, that have the same key. It returns the rest.
func (c *comparison) pairBy(key func(*function) string, before, after []*function) (_, _ []*function) {
	type identity struct {
		key    string
		isTest bool
	}
	waiting := map[identity][]*function{}
	for _, f := range after {
		id := identity{key(f), f.isTest}
		waiting[id] = append(waiting[id], f)
	}
	taken := map[*function]bool{}
	for _, f := range before {
		if id := (identity{key(f), f.isTest}); len(waiting[id]) > 0 {
			c.pairs = append(c.pairs, &pair{before: f, after: waiting[id][0]})
			taken[f], taken[waiting[id][0]] = true, true
			waiting[id] = waiting[id][1:]
		}
	}
	isTaken := func(f *function) bool { return taken[f] }
	return slices.DeleteFunc(before, isTaken), slices.DeleteFunc(after, isTaken)
}

// pairAlike pairs the tests that were both renamed and edited.
func (c *comparison) pairAlike(before, after []*function) (rest, _ []*function) {
	var wordsAfter []words
	for _, f := range after {
		wordsAfter = append(wordsAfter, words{}.add(f.code, f.body))
	}
	for _, f := range before {
		own := words{}.add(f.code, f.body)
		best, bestShare := -1, renamedShare
		for i := 0; i < len(after) && f.isTest && c.spend(len(own)); i++ {
			common := 0
			for word := range own {
				if wordsAfter[i][word] {
					common++
				}
			}
			share := 2 * float64(common) / float64(len(own)+len(wordsAfter[i]))
			if after[i].isTest && share > bestShare {
				best, bestShare = i, share
			}
		}
		if best < 0 {
			rest = append(rest, f)
			continue
		}
		c.pairs = append(c.pairs, &pair{before: f, after: after[best]})
		after, wordsAfter = slices.Delete(after, best, best+1), slices.Delete(wordsAfter, best, best+1)
	}
	return rest, after
}

func (c *comparison) spend(steps int) bool {
	c.steps += 1 + steps
	return c.steps < maxSteps
}

// lines returns those of a function, and the rows of its tables, which may lie outside it.
func (f *function) lines() (lines []fact) {
	start := f.whole.start
	for i := start + 1; i <= f.whole.end; i++ {
		if i == f.whole.end || f.code[i].startsLine {
			lines = append(lines, fact{span: span{start, i}, text: f.code.text(span{start, i})})
			start = i
		}
	}
	return append(lines, f.rows...)
}

// without returns the facts that others does not have, or not as often.
func without(facts, others []fact) (rest []fact) {
	count := map[string]int{}
	for _, f := range others {
		count[f.text]++
	}
	for _, f := range facts {
		if count[f.text]--; count[f.text] < 0 {
			rest = append(rest, f)
		}
	}
	return rest
}

func (c *comparison) noteGains(p *pair) {
	was, now := cmp.Or(p.before, &function{}), p.after
	// What never runs takes nothing over. That includes a test that was renamed into a helper.
	if now == nil || now.skips.always > 0 || !now.isTest && p.before == nil {
		return
	}
	p.gained = words{}
	newAssertions := without(now.assertions, was.assertions)
	for _, f := range slices.Concat(newAssertions, without(now.rows, was.rows)) {
		c.arrived[f.text]++
	}
	vague := map[int]bool{}
	for _, f := range newAssertions {
		vague[f.start] = f.isVague
	}
	for _, line := range without(now.lines(), was.lines()) {
		if !vague[line.start] {
			p.gained.add(now.code, line.span)
		}
	}
	used := c.helpersIn(p.gained)
	for _, h := range used {
		c.spend(h.whole.end - h.whole.start)
		p.gained.add(h.code, h.whole)
	}
	if len(p.gained) > 0 && (len(now.assertions) > 0 || len(used) > 0 || len(was.assertions) == 0) {
		c.gainers = append(c.gainers, p)
	}
}

// helpersIn returns the helpers that some words name, and those that these call.
func (c *comparison) helpersIn(w words) (used []*function) {
	for word := range w {
		if h := c.helpers[strings.TrimPrefix(word, `"`)]; h != nil && c.spend(0) {
			used = append(append(used, h), h.helpers...)
		}
	}
	return used
}

// covers reports whether new code has enough of some old code's words to be that check in another form.
func (c *comparison) covers(gained, old words) bool {
	var literals, names struct{ all, kept float64 }
	for word := range old {
		count := &names
		if word[0] == '"' {
			count = &literals
		}
		count.all++
		if gained[word] {
			count.kept++
		}
	}
	// Where the values are all there, a table has given the rest other names.
	enoughNames := names.kept >= keptNames*names.all || literals.all > 0 && names.kept >= keptNames*names.all/2
	return c.spend(len(old)) && len(old) > 0 && literals.kept >= keptLiterals*literals.all && enoughNames
}

// anyCovers looks at all that is new, but for in the function that the words are from.
func (c *comparison) anyCovers(old words, from *pair) bool {
	covers := func(p *pair) bool { return p != from && c.covers(p.gained, old) }
	return c.steps < maxSteps && slices.ContainsFunc(c.gainers, covers)
}

// lost counts the facts that a function had, and that neither were replaced in it nor live on anywhere.
func (c *comparison) lost(p *pair, facts func(*function) []fact) (n int) {
	now := cmp.Or(p.after, &function{})
	gone := without(facts(p.before), facts(now))
	added := without(facts(now), facts(p.before))
	// Each new fact makes up for one that is gone, but a vague one only for another such.
	exact := len(lists.Without(added, func(f fact) bool { return f.isVague }))
	isRestructured := len(gone) > exact && len(p.gained) > 0 && c.isRestructured(p)
	for _, f := range gone {
		old := words{}.add(p.before.code, f.span)
		switch {
		case f.isVague && len(added) > 0, c.arrived[f.text] > 0:
		case len(gone) <= exact:
		case isRestructured && c.covers(p.gained, old):
		case old.hasLiteral() && c.anyCovers(old, p):
		default:
			n++
		}
	}
	return max(0, n-exact)
}

// isRestructured reports whether a function has new assertions or rows, or calls a helper in a new line.
func (c *comparison) isRestructured(p *pair) bool {
	return len(without(p.after.rows, p.before.rows)) > 0 || len(c.helpersIn(p.gained)) > 0 ||
		len(without(p.after.assertions, p.before.assertions)) > 0
}

func (w words) hasLiteral() bool {
	for word := range w {
		if word[0] == '"' {
			return true
		}
	}
	return false
}

// A harm is what befell the tests of one file.
type harm struct {
	removed, skipped, thinned []string
	assertions, rows          int
	// hasSurvivor says that one of its tests is still somewhere.
	hasSurvivor bool
}

func (c *comparison) judge(p *pair, h *harm) {
	was, now := p.before, p.after
	assertions := func(f *function) []fact { return f.assertions }
	rows := func(f *function) []fact { return f.rows }
	h.hasSurvivor = h.hasSurvivor || was.isTest && now != nil
	switch {
	case was.skips.always > 0, now == nil && !was.isTest:
	case now == nil:
		lost := c.lost(p, assertions)
		isSplit := len(was.assertions) > 1 && 4*lost <= len(was.assertions)
		switch {
		case c.anyCovers(words{}.add(was.code, was.body), p), isSplit && lost == 0:
		case isSplit:
			h.thinned = append(h.thinned, was.name)
			h.assertions += lost
		default:
			h.removed = append(h.removed, was.name)
		}
	case was.isTest && now.skips.exceeds(was.skips):
		h.skipped = append(h.skipped, was.name)
	default:
		lostAssertions, lostRows := c.lost(p, assertions), 0
		if was.isTest || len(was.assertions) > 0 || was.code.is(was.body.start+1, "Stream") {
			lostRows = c.lost(p, rows)
		}
		if lostAssertions+lostRows > 0 {
			h.thinned = append(h.thinned, was.name)
			h.assertions += lostAssertions
			h.rows += lostRows
		}
	}
}

// isEdited reports whether a function is gone, does something else, or has lost a row.
func (p *pair) isEdited() bool {
	if p.after == nil {
		return true
	}
	isSame := p.before.code.text(p.before.body) == p.after.code.text(p.after.body)
	return !isSame || len(without(p.before.rows, p.after.rows)) > 0
}
