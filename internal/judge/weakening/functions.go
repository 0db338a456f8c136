package weakening

import (
	"slices"
	"strings"
)

// A function is a test, or a helper in a file of tests.
type function struct {
	path string
	// scope names the classes or the groups around it.
	scope, name string
	isTest      bool
	// whole starts with its annotations.
	whole, body span
	code        code
	skips       skips

	assertions, rows []fact
	// helpers are the functions of its file that it names.
	helpers []*function
}

// skips counts what keeps a test from running, or from failing.
type skips struct{ always, sometimes int }

func (s skips) plus(t skips) skips { return skips{s.always + t.always, s.sometimes + t.sometimes} }

func (s skips) exceeds(t skips) bool {
	return t.always == 0 && (s.always > 0 || s.sometimes > 0 && t.sometimes == 0)
}

// A scope is a file, a class, a module or a group of tests.
type scope struct {
	name  string
	skips skips
	// hidesTests is for where a runner does not look, and isFocused for what is marked as the only thing to run.
	hidesTests, isFocused bool
}

type reader struct {
	code
	path      string
	language  language
	functions []*function
	// unfocused are the tests that would not run if hasFocus.
	unfocused []*function
	hasFocus  bool
	// isJUnit3 says that its tests go by their names.
	isJUnit3 bool
}

// functionsIn reads a file that may hold tests.
func functionsIn(name, source string) []*function {
	r := reader{path: name, language: languageOf(name), isJUnit3: strings.Contains(source, "extends TestCase")}
	r.code = lex(r.language, source)
	r.read(span{0, len(r.code)}, scope{skips: r.fileSkips(source), hidesTests: !isCollected(name)})
	if r.hasFocus {
		for _, f := range r.unfocused {
			f.skips.always++
		}
	}
	r.link()
	return r.functions
}

var (
	hasBuildTag = pattern(`(?m)^//go:build `)
	hasNeverTag = pattern(`(?m)^//go:build (.*&& *)?(ignore|never|skip|disabled|false)\b`)
	isSkipMark  = pattern(`^(skip|xfail|expectedFailure|ignore|Ignore|Disabled|todo|fixme|fails|failing|` +
		`x(it|test|describe))$`)
	isMaybeMark     = pattern(`^(skip_?[iI]f|skipUnless|runIf|importorskip|\w+OrSkip|(Dis|En)abled(On|If|For|In)\w*)`)
	isTestMark      = pattern(`^(\w*Test|TestFactory|TestTemplate|test|rstest|test_case|quickcheck|wasm_bindgen_test)$`)
	isGoTest        = pattern(`^(Test|Fuzz)($|[^a-z])`)
	isJSTest        = pattern(`^[xf]?(it|test|specify)((Or|If|Unless)[A-Z]\w*)?$`)
	isJSGroup       = pattern(`^[xf]?(describe|context|suite)((Or|If|Unless)[A-Z]\w*)?$`)
	switchesTestOff = pattern(`\b(skip|todo) : true|enabled = false|__test__ = False|cfg (any|not test|false|FALSE) \]`)
)

func (r *reader) fileSkips(source string) (s skips) {
	switch {
	case r.language == golang && hasNeverTag(source):
		s.always++
	case r.language == golang && (hasBuildTag(source) || isForOneOS(r.path)):
		s.sometimes++
	case r.language == java && !isNamedAsTest(r.path):
		s.sometimes++ // Maven goes by the name, and Gradle does not.
	}
	return s
}

// marks reads annotations, attributes and modifiers.
func (r *reader) marks(in span) (s skips) {
	for i := in.start; i < in.end; i++ {
		word := r.at(i)
		isCondition := word == "cfg" && r.text(span{i + 1, min(r.next(i+1), in.end)}) != "test "
		isPartial := r.is(int(r.code[i].parent)-1, "param", "cfg_attr")
		switch {
		case !r.has(i, identifier) || r.is(i+1, "=") && word != "ignore":
		case isSkipMark(word) && !isPartial:
			s.always++
		case isSkipMark(word), isMaybeMark(word), isCondition:
			s.sometimes++
		}
	}
	if switchesTestOff(r.text(in)) {
		s.always++
	}
	return s
}

// read finds the functions in a scope.
func (r *reader) read(in span, around scope) {
	around.skips = around.skips.plus(r.scopeSkips(in))
	head := in.start
	for i := in.start; i < in.end; {
		if end := r.declaration(head, i, around); end > i {
			i, head = end, end
			continue
		}
		if r.opens(i) && (r.language == javascript || r.language == rust && r.is(i, "{")) {
			r.read(r.inside(i), around)
		}
		endsHead := r.is(i, ";", "{")
		i = r.next(i)
		if endsHead || r.breaksAt(i) && !r.is(head, "@", "#") && r.language != java {
			head = i
		}
	}
}

// scopeSkips finds the statements that skip all the tests around them.
func (r *reader) scopeSkips(in span) (s skips) {
	for i := in.start; i < in.end; i = r.next(i) {
		switch {
		case r.language == python && r.breaksAt(i) && r.is(i, "pytestmark", "pytest", "__test__"),
			r.language == python && r.is(i, "if") && r.is(r.block(i)+1, "pytest"),
			r.language == rust && r.is(i, "#") && r.is(i+1, "!") && r.is(i+3, "cfg"):
			s = s.plus(r.marks(r.statement(i)))
		}
	}
	return s
}

// declaration reads what is declared at i, if anything, and returns where it ends. Its annotations start at head.
func (r *reader) declaration(head, i int, around scope) (end int) {
	word := r.at(i)
	switch {
	case !r.has(i, identifier) || r.is(i-1, ".", "@") && !r.is(i-2, "Deno"):
		return 0
	case r.language == javascript && (isJSTest(word) || isJSGroup(word)):
		return r.call(i, around)
	case r.language == javascript && r.declaresArrow(i):
		whole := r.statement(i)
		r.add(&function{name: r.at(i + 1), whole: whole, body: span{i + 2, whole.end}}, around)
		return whole.end
	case word == "class" && r.language != javascript, word == "mod" && r.is(i+2, "{"):
		return r.class(head, i, around)
	case word == "func" && r.is(i+1, "(") && r.breaksAt(i):
		around.name = r.at(r.next(i+1) - 2)
		return r.function(head, r.next(i+1), around)
	case word == keywords[r.language]:
		return r.function(head, i+1, around)
	case r.language == java && r.is(i+1, "(") && r.is(r.next(i+1), "{", "throws"):
		return r.function(head, i, around)
	}
	return 0
}

var keywords = map[language]string{golang: "func", python: "def", javascript: "function", rust: "fn"}

func (r *reader) declaresArrow(i int) bool {
	if !r.is(i, "const") || !r.is(i+2, "=") {
		return false
	}
	i += 3
	if r.is(i, "async") {
		i++
	}
	return r.is(r.next(i), "=>") && !r.holdsTests(r.statement(i))
}

func (r *reader) holdsTests(in span) bool {
	for i := in.start; i < in.end; i++ {
		if r.is(i, "it", "test") && r.is(i+1, "(") && !r.is(i-1, ".") {
			return true
		}
	}
	return false
}

// bodyOf returns the body of the declaration whose name is at i. Python's may be on the same line.
func (r *reader) bodyOf(i int) (body span, end int) {
	open := r.block(i)
	for j, n := i, 0; n < maxHead && j != open && j < len(r.code); j, n = r.next(j), n+1 {
		switch word := r.at(j); {
		case word == ":" && r.language == python:
			rest := r.statement(j)
			return span{j + 1, rest.end}, rest.end
		case word == ";":
			return span{}, 0
		}
	}
	if open < 0 || !r.has(i, identifier) {
		return span{}, 0
	}
	return r.inside(open), r.next(open)
}

func (r *reader) class(head, i int, around scope) (end int) {
	body, end := r.bodyOf(i + 1)
	if end == 0 {
		return 0
	}
	name := r.at(i + 1)
	around.name += name + " "
	around.skips = around.skips.plus(r.marks(span{head, i}))
	if r.language == python && !strings.HasPrefix(name, "Test") && !r.is(i+2, "(") && !strings.Contains(name, "Mixin") {
		around.hidesTests = true
	}
	r.read(body, around)
	return end
}

func (r *reader) function(head, name int, around scope) (end int) {
	body, end := r.bodyOf(name)
	if end == 0 || r.language == javascript && r.holdsTests(body) {
		return 0
	}
	f := &function{name: r.at(name), whole: span{head, end}, body: body}
	switch r.language {
	case golang:
		f.isTest = isGoTest(f.name) && f.name != "TestMain"
	case python:
		f.isTest = strings.HasPrefix(f.name, "test") && !strings.Contains(r.text(span{head, name}), "fixture ")
	case java:
		f.isTest = strings.HasPrefix(f.name, "test") && r.isJUnit3
	default:
	}
	for i := head; i < name && (r.language == java || r.language == rust); i++ {
		f.isTest = f.isTest || r.is(i-1, "@", "[", "::", ".") && isTestMark(r.at(i))
	}
	if r.language != javascript {
		f.skips = r.marks(span{head, name})
	}
	if f.isTest || r.language != rust || IsTest(r.path) || strings.Contains(around.name, "test") {
		r.add(f, around)
	}
	return end
}

// call reads a test or a group of JavaScript's, such as it.skip("adds", () => {}) or describe.each(rows)("a", f).
func (r *reader) call(i int, around scope) (end int) {
	isGroup, open := isJSGroup(r.at(i)), i+1
	around.isFocused = around.isFocused || r.is(i, "fit", "fdescribe")
	for r.is(open, ".") || r.has(open, quoted) || r.is(open, "(") && r.is(r.next(open), "(") {
		if r.is(open, ".") {
			open++
			isGroup = isGroup || r.is(open, "describe")
			around.isFocused = around.isFocused || r.is(open, "only")
		}
		open = r.next(open)
	}
	if !r.is(open, "(") || isJSHook(r.at(open-1)) {
		return 0
	}
	arguments := r.split(r.inside(open), ",")
	if len(arguments) < 2 {
		return 0
	}
	r.hasFocus = r.hasFocus || around.isFocused
	name := strings.TrimSpace(r.text(arguments[0]))
	around.skips = around.skips.plus(r.marks(span{i, open}))
	if r.is(arguments[1].start, "{") {
		around.skips = around.skips.plus(r.marks(arguments[1]))
	}
	body := span{arguments[1].start, r.inside(open).end}
	if isGroup {
		around.name += name + " "
		r.read(body, around)
	} else {
		r.add(&function{name: name, isTest: true, whole: span{i, r.next(open)}, body: body}, around)
	}
	return r.next(open)
}

var isJSHook = pattern(`^(before|after|extend|use|step|macro)`)

func (r *reader) add(f *function, around scope) {
	f.path, f.scope, f.code = r.path, around.name, r.code
	f.isTest = f.isTest && !around.hidesTests
	f.skips = f.skips.plus(around.skips)
	if f.isTest && !around.isFocused {
		r.unfocused = append(r.unfocused, f)
	}
	r.functions = append(r.functions, f)
}

// link works out what each function checks, which needs them all to be known.
func (r *reader) link() {
	helpers := map[string]*function{}
	latest := map[[2]string]*function{}
	for _, f := range r.functions {
		if earlier := latest[[2]string{f.scope, f.name}]; earlier != nil && r.language == python {
			earlier.isTest = false // The later one takes its name.
		}
		latest[[2]string{f.scope, f.name}] = f
		if !f.isTest {
			helpers[f.name] = f
		}
	}
	tables := r.tables()
	for _, f := range r.functions {
		r.readBody(f)
		f.rows = tables.take(f)
		for i := f.whole.start; i < f.whole.end; i++ {
			if h := helpers[r.code[i].text]; h != nil && h != f && len(f.helpers) < maxHelpers &&
				!slices.Contains(f.helpers, h) {
				f.helpers = append(f.helpers, h)
			}
		}
	}
	main := helpers["TestMain"]
	neverRuns := r.language == golang && main != nil && !strings.Contains(" "+r.text(main.body), " m ")
	for _, f := range r.functions {
		r.addHelperCalls(f)
		if neverRuns {
			f.skips.always++
		}
	}
}

const maxHelpers = 32
