package weakening

import (
	"slices"
	"strings"
)

// A fact is one thing that a test checks: an assertion, or a row of a table of cases.
type fact struct {
	span
	text string
	// isVague says that almost any value would satisfy it.
	isVague bool
}

func (c code) fact(s span) fact {
	text := c.text(s)
	return fact{s, text, isVague(text)}
}

var (
	isAssertion = pattern(`^_?((debug_|prop_)?[aA]ssert|[eE]xpect($|[A-Z_])|(verify|check)($|[A-Z_])|should$|fail$)`)
	// isMethod is for what follows a receiver that is named as those of the common libraries are.
	isMethod = pattern(`^(require|assert|is|s|suite)\.(Equal|Not|No[A-Z]|Nil|True|False|Len|Contains|Error|Empty|` +
		`Zero|Panics|Greater|Less|Regexp|Same|Elements|JSONEq|IsType|InDelta|Eventually|FileExists)|` +
		`^pytest\.(raises|warns|deprecated_call)$|` +
		`^t\.(is|not|ok|true|false|truthy|falsy|like|regex|snapshot|match|same|throws|rejects|equal|deep|strict)`)
	isFailure = pattern(`^(t|b|f|tb|tt)\.(Error|Fatal|Fail)(f|Now)?$`)
	isSkip    = pattern(`^(\w*\.Skip(f|Now)?|(pytest|this|t|ctx|context|test)\.(skip|xfail|fixme|todo|importorskip)|` +
		`\w*\.(skipTest|SkipTest|assume(True|False|That|NotNull)))$`)
	takesCondition = pattern(`^(importorskip|assume)`)
	isVague        = pattern(`^\S* ?(\. )?(assertIsNotNone|assertNotNull|NotNil|NotEmpty) |` +
		`(is not None|!==? (undefined|null|nil|None)|\. (toBeDefined|toBeTruthy|isNotNull|exist|is_some)|` +
		`not \. toBe(Null|Undefined)) $`)
	isAlwaysTrue  = pattern(`( (or|\|\|) (True|true|1) |^assert (! )?(True|true) (or|\|\|) )`)
	isAlwaysFalse = pattern(`^(False|false|0) ($|(&&|and) )| (&&|and) (false|False) $`)
	catchesAll    = pattern(`^(except (as \w+ )?$|except .*\b(Exception|BaseException|AssertionError)\b|` +
		`catch (\w+ )?$|catch .*\b(Throwable|AssertionError|Error)\b)`)
	objects = pattern(`\b(raise|throw|fail|assert\w*|expect|done|reject|t \.)\W`)
)

// readBody finds a function's assertions that can fail, and what skips it from within.
func (r *reader) readBody(f *function) {
	for i := f.body.start; i < f.body.end; i++ {
		switch word := r.at(i); {
		case !r.has(i, identifier):
		case word == "if" && r.block(i) > 0 && isAlwaysFalse(r.text(span{i + 1, r.block(i)})),
			word == "try" && r.swallows(i):
			i = r.next(r.block(i)) - 1
		case word == "return" && r.isBare(i) && r.isDirectlyIn(f, i):
			if r.next(i+1) < f.body.end && len(f.assertions) == 0 {
				f.skips.always++
			}
			return
		case word == "if" && r.isDirectlyIn(f, i) && len(f.assertions) == 0 && r.onlyReturns(i):
			f.skips.sometimes++
		default:
			i = r.readName(f, i) - 1
		}
	}
}

// readName takes the name at i for a skip, a failure or an assertion if it is one. It returns where to read on.
func (r *reader) readName(f *function, i int) (next int) {
	word, method := r.at(i), "."+r.at(i)
	if r.is(i-1, ".") {
		method = r.at(i-2) + method
	}
	switch isCall := r.is(i+1, "(", "!"); {
	case isCall && isSkip(method) && r.isDirectlyIn(f, i) && !takesCondition(word):
		f.skips.always++
	case isCall && isSkip(method):
		f.skips.sometimes++
	case isCall && (isFailure(method) || word == "panic"), word == "AssertionError" && r.is(i-1, "raise"):
		condition := r.conditionOf(i)
		if n := len(f.assertions); n == 0 || !condition.holds(f.assertions[n-1].start) {
			f.assertions = append(f.assertions, r.fact(condition))
		}
	case isCall && isMethod(method), r.asserts(i):
		return r.addAssertion(f, i)
	}
	return i + 1
}

func (r *reader) asserts(i int) bool {
	switch word := r.at(i); {
	case word == "assert" && (r.language == python || r.language == java):
		return true
	case r.language == rust && r.is(i-1, ".") && strings.HasPrefix(word, "expect"), r.is(i-1, keywords[r.language]):
		return false
	case word == "assert" || word == "should":
		return r.is(i+1, "(", "!", ".") && !r.is(i+2, "New")
	default:
		return r.is(i+1, "(", "!") && isAssertion(word) && (!r.is(i-1, ".") || !r.is(i, "check", "verify"))
	}
}

// isDirectlyIn reports whether nothing but the function's own body is around i.
func (r *reader) isDirectlyIn(f *function, i int) bool {
	parent := int(r.code[i].parent)
	if r.language == javascript {
		return r.is(parent, "{") && int(r.code[parent].parent) < f.body.start
	}
	return parent < f.body.start
}

// isBare is for the return at i, which gives nothing or success.
func (r *reader) isBare(i int) bool {
	return slices.Contains([]string{"return ", "return None ", "return Ok "}, r.text(r.statement(i)))
}

func (r *reader) onlyReturns(i int) bool {
	first := r.block(i) + 1
	if r.is(i+1, "(") && r.is(r.next(i+1), "return") {
		first = r.next(i + 1)
	}
	return r.is(first, "return") && r.isBare(first)
}

// swallows reports whether the try at i has a handler that lets a failed assertion pass.
func (r *reader) swallows(i int) bool {
	if !r.is(i+1, "{") {
		return false
	}
	handler := r.next(i + 1)
	open := r.block(handler)
	return open > 0 && catchesAll(r.text(span{handler, open})) && !objects(r.text(r.inside(open)))
}

// conditionOf returns what decides whether the failure at i is reached. The message is left out, as it checks nothing.
func (r *reader) conditionOf(i int) span {
	open := int(r.code[i].parent)
	for j, n := open, 0; j > 0 && n < maxStatement && !r.opens(j-1); n++ {
		if j = r.previous(j); r.is(j, "if") {
			return span{j + 1, open}
		} else if r.breaksAt(j) {
			break
		}
	}
	return span{i, i + 1}
}

// addAssertion returns where to read on, which is inside any block that the assertion has.
func (r *reader) addAssertion(f *function, i int) (next int) {
	whole := r.statement(i)
	whole = r.split(span{i, min(whole.end, f.body.end)}, ",", "{")[0]
	if r.is(i, "should") {
		whole.start = max(f.body.start, r.previous(i-1))
	}
	if a := r.fact(whole); !r.isTrivial(a) {
		f.assertions = append(f.assertions, a)
	}
	for j := i + 1; j < whole.end; j++ {
		if r.is(j, "{") && r.is(j-1, ")", "=>", "->", "||") {
			return j
		}
	}
	return whole.end
}

var (
	isConstant = pattern(`^(t|true|True|None|nil|null|is|not|ok|to|be|toBe\w*|` +
		`\w*[eE]qual\w*|isTrue|Expect|expect|assert\w*)$`)
	isFailing  = pattern(`(?i)fail|^assert (! )?(false|0) |check|verify`)
	isEquality = pattern(`(?i)equal|_eq |toBe |same|^is |==`)
)

// isTrivial reports whether an assertion holds whatever the code does.
func (r *reader) isTrivial(a fact) bool {
	var operands []span
	hasVariable, hasConstant := false, false
	for i := a.start + 1; i < a.end; i++ {
		hasVariable = hasVariable || r.has(i, identifier) && !isConstant(r.at(i))
		hasConstant = hasConstant || r.has(i, number) || r.is(i, "true", "True")
	}
	for i := a.start; i < a.end; i = r.next(i) {
		if r.is(i, "(") {
			operands = append(operands, r.split(r.inside(i), ",", "==", "===")...)
		}
	}
	if r.is(a.start, "assert") && !r.is(a.start+1, "(", "!", ".") {
		operands = r.split(span{a.start + 1, a.end}, "==")
	}
	if len(operands) > 0 && r.text(operands[0]) == "t " {
		operands = operands[1:]
	}
	comparesItself := len(operands) >= 2 && r.text(operands[0]) == r.text(operands[1]) && isEquality(a.text)
	isOfConstants := hasConstant && !hasVariable && isLibraryName(r.at(a.start)) && !isFailing(a.text)
	return isOfConstants || comparesItself || isAlwaysTrue(a.text)
}

var isLibraryName = pattern(`^(assert(_eq|True|Equals?|That)?|expect|True|Equal|is|true|ok)$`)

// addHelperCalls counts each statement that calls a helper which asserts as an assertion.
func (r *reader) addHelperCalls(f *function) {
	asserting := map[string]bool{}
	for _, h := range f.helpers {
		asserting[h.name] = len(h.assertions) > 0 && !isAssertion(h.name)
	}
	for i := f.body.start; i < f.body.end; i++ {
		start := i
		if r.is(i-1, ".") && r.is(i-2, "self", "this") {
			start -= 2
		}
		if asserting[r.at(i)] && r.is(i+1, "(") && (r.breaksAt(start) || r.is(start-1, "{", ";", "await")) {
			f.assertions = append(f.assertions, r.fact(span{i, r.next(i + 1)}))
		}
	}
}
