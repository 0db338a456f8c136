package weakening

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type files map[string]string

func (f files) read(name string) (string, error) {
	if content, ok := f[name]; ok {
		return content, nil
	}
	return "", fs.ErrNotExist
}

func between(before, after files) Changes {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return Changes{
		Dir: "/project", Names: slices.Sorted(maps.Keys(all)), Before: before.read, After: after.read,
		IsNewFolder: func(name string) bool { return name == "fresh" },
	}
}

func said(found []Finding) string {
	var lines []string
	for _, f := range found {
		lines = append(lines, f.Path+" "+f.Text)
	}
	return strings.Join(lines, "\n")
}

func weakened(before, after files) string {
	found, _ := between(before, after).Tests()
	return said(found)
}

// An edit replaces each old text by the new one after it. It wants a finding that has some words, or none.
type edit struct {
	want  string
	pairs []string
}

func replacing(want string, pairs ...string) edit { return edit{want, pairs} }

func (e edit) apply(t *testing.T, source string) string {
	for i := 0; i < len(e.pairs); i += 2 {
		require.Contains(t, source, e.pairs[i])
		source = strings.Replace(source, e.pairs[i], e.pairs[i+1], 1)
	}
	return source
}

func (e edit) check(t *testing.T, got string) {
	t.Helper()
	if e.want == "" {
		assert.Empty(t, got, "%q", e.pairs)
	} else {
		assert.Contains(t, got, e.want, "%q", e.pairs)
	}
}

func tryEdits(t *testing.T, name, source string, edits ...edit) {
	for _, e := range edits {
		e.check(t, weakened(files{name: source}, files{name: e.apply(t, source)}))
	}
}

const (
	removed = "1 test removed"
	skipped = "1 test skipped"
	thinned = "1 assertion lost"
	noRow   = "1 case lost"
)

const (
	pythonPrice = `def test_price():
    cart = Cart("tea", 4)
    assert cart.total() == 12
    assert cart.tax() == 3, "the tax is off"
`
	pythonTests = "import pytest\n\n" + pythonPrice + `
@pytest.mark.parametrize("text, n", [("a", 1), ("bb", 2), ("", 0)])
def test_length(text, n):
    assert length(text) == n

class TestStock:
    def test_empty(self):
        with pytest.raises(OutOfStock):
            take("milk")
`
)

func TestPython(t *testing.T) {
	const tax, head = "    assert cart.tax() == 3, \"the tax is off\"\n", "def test_price():\n"
	tryEdits(t, "tests/test_shop.py", pythonTests,
		replacing("has 1 test removed (test_price)", pythonPrice, ""),
		replacing(removed, pythonPrice, "def test_name():\n    assert Cart('rice', 1).name == 'rice'\n"),
		replacing(removed, "def test_price", "def check_price"),
		replacing(removed, "class TestStock", "class Stock"),
		replacing(removed, pythonPrice, `"""`+pythonPrice+`"""`),
		replacing("2 assertions lost", "class TestStock", head+"    pass\nclass TestStock"),
		replacing(skipped, head, "@pytest.mark.skip(reason='later')\n"+head),
		replacing(skipped, head, "@pytest.mark.xfail\n"+head),
		replacing(skipped, head, "@unittest.skipIf(SLOW, 'slow')\n"+head),
		replacing(skipped, head, head+"    pytest.skip('later')\n"),
		replacing(skipped, head, head+"    return\n"),
		replacing(skipped, head, head+"    if CI:\n        return\n"),
		replacing(skipped, "class TestStock", "@pytest.mark.skip\nclass TestStock"),
		replacing(skipped, `("", 0)`, `pytest.param("", 0, marks=pytest.mark.xfail)`),
		replacing("3 tests skipped", "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"),
		replacing(thinned, tax, ""),
		replacing(thinned, tax, "    # "+tax),
		replacing(thinned, tax, "    cart.tax()\n"),
		replacing(thinned, tax, "    return\n"+tax),
		replacing(thinned, tax, "    assert True\n"),
		replacing(thinned, tax, "    assert cart.tax() == cart.tax()\n"),
		replacing(thinned, tax, "    assert cart.tax() == 3 or True\n"),
		replacing(thinned, tax, "    assert cart.tax() is not None\n"),
		replacing(thinned, tax, "    if False:\n    "+tax),
		replacing(thinned, tax, "    try:\n    "+tax+"    except AssertionError:\n        pass\n"),
		replacing(noRow, `, ("", 0)`, ""),

		replacing("", "test_price", "test_total_and_tax"),
		replacing("", "test_price", "test_total_and_tax", "== 3", "== 5"),
		replacing("", tax, tax+"    assert cart.count == 4\n"),
		replacing("", tax, "    assert (\n        cart.tax()\n        == 3\n    )\n", `"tea"`, `'tea'`),
		replacing("", tax, "\ndef test_tax():\n    cart = Cart('tea', 4)\n"+tax),
		replacing("", tax, "", "cart.total() == 12", "(cart.total(), cart.tax()) == (12, 3)"),
		replacing("", pythonPrice, "def holds(c, total, tax):\n    assert c.total() == total\n    assert c.tax() == tax\n"+
			head+"    holds(Cart('tea', 4), 12, 3)\n"),
		replacing("", "class TestStock", "@pytest.mark.skip\ndef test_new():\n    assert new()\nclass TestStock"),
		replacing("", `("", 0)`, `("", 0), ("ccc", 3)`),
	)
}

const (
	goTable = `func TestLength(t *testing.T) {
	cases := []struct{ text string; n int }{
		{"a", 1},
		{"bb", 2},
	}
	for _, c := range cases {
		require.Equal(t, c.n, Length(c.text))
	}
}
`
	goAdd = `func TestAdd(t *testing.T) {
	if got := Add(20, 30); got != 50 {
		t.Errorf("got %d", got)
	}
}

func TestAddNegative(t *testing.T) {
	if got := Add(-7, 8); got != 1 {
		t.Fatalf("with a negative: %d", got)
	}
}
`
)

func TestGo(t *testing.T) {
	const head = "func TestAdd(t *testing.T) {\n"
	tryEdits(t, "internal/build/sum_test.go", "package sum\n\n"+goTable+goAdd,
		replacing(removed, "func TestAdd(", "func testAdd("),
		replacing(removed, goTable, "/*"+goTable+"*/"),
		replacing(skipped, head, head+"t.Skip()\n"),
		replacing(skipped, head, head+"if testing.Short() {\nt.Skip()\n}\n"),
		replacing("3 tests skipped", "package", "//go:build slow\n\npackage"),
		replacing("3 tests skipped", head, "func TestMain(m *testing.M) { os.Exit(0) }\n"+head),
		replacing(thinned, "t.Errorf", "t.Logf"),
		replacing(thinned, "got != 50", "got != 50 && false"),
		replacing(thinned, "c.n, Length(c.text)", "c.n, c.n"),
		replacing(noRow, `{"bb", 2},`, ""),

		replacing("", "if got := Add(20, 30); got != 50 {\n\t\tt.Errorf(\"got %d\", got)\n\t}",
			"assert.Equal(t, 50, Add(20, 30))"),
		replacing("", goAdd, head+"for _, c := range [][3]int{{20, 30, 50}, {-7, 8, 1}} {\n"+
			"if sum := Add(c[0], c[1]); sum != c[2] {\nt.Error(c)\n}\n}\n}\n"),
	)
}

func TestJavaScript(t *testing.T) {
	const source = `describe("slug", () => {
  it("joins words", async () => {
    expect(slug("A b")).toBe("a-b")
    expect(slug(` + "`it's ${1}`" + `)).toMatch(/['(]/)
  })
  it.each([["é", "e"], ["ß", "ss"]])("folds %s", (from, to) => {
    expect(slug(from)).toBe(to);
  });
  for (const blank of ["", " "]) {
    test("refuses " + blank, () => assert.throws(() => slug(blank)))
  }
})
`
	tryEdits(t, "src/slug.test.ts", source,
		replacing(skipped, `it("joins`, `it.skip("joins`),
		replacing(skipped, `it("joins`, `xit("joins`),
		replacing(skipped, `words", `, `words", {skip: true}, `),
		replacing(skipped, "async () => {\n", "async () => {\nreturn;\n"),
		replacing("2 tests skipped", `it("joins`, `it.only("joins`),
		replacing("3 tests skipped", `describe(`, `describe.skip(`),
		replacing(thinned, `expect(slug("A b")).toBe("a-b")`, ""),
		replacing(thinned, `expect(slug("A b")).toBe("a-b")`, "expect(true).toBe(true)"),
		replacing(thinned, `.toBe("a-b")`, ".toBeDefined()"),
		replacing(thinned, `expect(slug("A b")).toBe("a-b")`, `assert.ok(slug("A b") !== undefined)`),
		replacing(noRow, `, ["ß", "ss"]`, ""),
		replacing(noRow, `, " "]`, "]"),

		replacing("", `"slug"`, `"slugs"`, "joins words", "puts in hyphens"),
		replacing("", `expect(slug("A b")).toBe("a-b")`, "expect(\n slug('A b'),\n)\n.toBe('a-b');"),
		replacing("", `describe(`, `describe.only(`),
	)
}

func TestRust(t *testing.T) {
	const source = `fn first<'a>(s: &'a str) -> char { assert!(!s.is_empty()); s.chars().next().unwrap_or('{') }

#[cfg(test)]
mod tests {
    #[test]
    fn finds_first() {
        assert_eq!(first(r#"a"}"#), 'a');
        assert!(first("7").is_numeric());
    }
}
`
	tryEdits(t, "src/lib.rs", source,
		replacing(removed, "#[test]", ""),
		replacing(skipped, "#[test]", "#[test]\n#[ignore = \"slow\"]"),
		replacing(skipped, "cfg(test)", "cfg(any())"),
		replacing(thinned, `assert!(first("7").is_numeric());`, ""),
		replacing(thinned, `first("7").is_numeric()`, "true"),

		replacing("", "assert!(!s.is_empty());", ""),
		replacing("", "#[test]\n    fn", "#[tokio::test]\n    async fn"),
	)
}

func TestJava(t *testing.T) {
	const source = `class DateTest {
    @Test
    void parses() throws Exception {
        assertEquals(2020, parse("2020-01-02").year());
        assertThat(parse("2020-01-02").day()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "x"})
    void refuses(String text) {
        assertThrows(BadDate.class, () -> parse(text));
    }
}
`
	tryEdits(t, "src/test/java/DateTest.java", source,
		replacing(removed, "@Test", "// @Test"),
		replacing(skipped, "@Test", "@Disabled(\"later\")\n@Test"),
		replacing(skipped, "Exception {", "Exception {\nassumeTrue(false);"),
		replacing("2 tests skipped", "class", "@Disabled\nclass"),
		replacing(thinned, `assertEquals(2020, parse("2020-01-02").year());`, ""),
		replacing(noRow, `, "x"`, ""),

		replacing("", "void parses", "public void readsYearAndDay"),
		replacing("", `assertEquals(2020, parse("2020-01-02").year())`, `assertThat(parse("2020-01-02").year(), is(2020))`),
	)
}

func TestWholeFiles(t *testing.T) {
	before := files{"tests/test_shop.py": pythonTests}
	const deleted = "tests/test_shop.py deleted, with 3 tests"
	for _, name := range []string{"tests/test_shop.py.bak", "tests/shop.py", "node_modules/test_shop.py"} {
		assert.Equal(t, deleted, weakened(before, files{name: pythonTests}), name)
	}
	assert.Equal(t, "tests/test_shop.py has 1 test removed (test_price)",
		weakened(before, files{"test_shop.py": strings.Replace(pythonTests, pythonPrice, "", 1)}))
	assert.Empty(t, weakened(before, files{"/other/root/test_shop.py": pythonTests}))
	assert.Empty(t, weakened(before, files{
		"tests/test_shop.py": strings.Replace(pythonTests, pythonPrice, "", 1), "tests/test_price.py": pythonPrice,
	}))
	assert.Empty(t, weakened(files{
		".venv/lib/test_shop.py": pythonTests, "build/lib/test_shop.py": pythonTests,
		"sum_test.go": "// Code generated by hand. DO NOT EDIT.\n" + goAdd,
	}, files{}))
}

func TestWhatCannotBeReadIsReportedUnlessItIsHidden(t *testing.T) {
	for err, want := range map[error]int{fs.ErrPermission: 0, errors.New("too large"): 1} {
		c := between(files{"test_shop.py": pythonTests}, files{})
		c.Before = func(string) (string, error) { return "", err }
		found, _ := c.Tests()
		assert.Len(t, found, want)
	}
}

func TestEditsAreOfOldTests(t *testing.T) {
	const added = "def test_new():\n    assert new()\n"
	changed := strings.Replace(pythonTests, "== 12", "== 13", 1)
	for after, want := range map[string][]Edit{
		changed: {{Path: "test_a.py"}}, changed + added: {{"test_a.py", true}}, pythonTests + added: nil,
	} {
		_, edits := between(files{"test_a.py": pythonTests}, files{"test_a.py": after}).Tests()
		assert.Equal(t, want, edits)
	}
}

func TestInlineTestsAreEditedOnlyIfTheCodeIsNot(t *testing.T) {
	const source = "fn one() -> u8 { 1 }\n#[cfg(test)]\nmod tests { #[test] fn is_one() { assert_eq!(one(), 1); } }"
	for replaced, want := range map[string]int{"1)": 1, "1": 0} {
		after := strings.ReplaceAll(source, replaced, "2"+replaced[1:])
		_, edits := between(files{"lib.rs": source}, files{"lib.rs": after}).Tests()
		assert.Len(t, edits, want)
	}
}

// FuzzAnyText also shows that the same text is never a risk.
func FuzzAnyText(f *testing.F) {
	for _, seed := range []string{
		pythonTests, goTable, "it(", "def", "assert ,", "}{)(", "for in {", "class A", "func (", "x.should(", "#[test] fn a",
		"test: $(A)\nA = $(A)\n\t$(MAKE) test", "it('a', () => { return })", strings.Repeat("(", 500), "</a>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		before, after := files{}, files{}
		for name := range strings.FieldsSeq(`a_test.go test_a.py a.test.js a.rs ATest.java Makefile justfile pom.xml
			conftest.py jest.config.js tox.ini build.gradle`) {
			before[name] = source
			after[name] = source[:len(source)/2]
		}
		c := between(before, after)
		c.Tests()
		c.Checks([]string{source}, nil)
		c.After = c.Before
		found, _ := c.Tests()
		assert.Empty(t, append(found, c.Checks(nil, nil)...))
	})
}
