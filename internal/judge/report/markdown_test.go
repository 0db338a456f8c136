package report

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafehtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// A reading is what a parser makes of a page.
type reading struct {
	// shape has each element, but for code, with the names of its attributes.
	shape []string
	// text is all of it, and prose what is not in code.
	text, prose string
}

func readHTML(t *testing.T, page string) (r reading) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	var text, prose strings.Builder
	for node := range root.Descendants() {
		switch {
		case node.Type == html.TextNode && node.Parent.Data == "code":
			text.WriteString(node.Data)
			prose.WriteString(" ")
		case node.Type == html.TextNode:
			text.WriteString(node.Data)
			prose.WriteString(node.Data)
		case node.Data != "code":
			keys := mapped(node.Attr, func(a html.Attribute) string { return " " + a.Key })
			r.shape = append(r.shape, node.Data+strings.Join(keys, ""))
		}
	}
	r.text, r.prose = text.String(), prose.String()
	return r
}

func readMarkdown(t *testing.T, page string) reading {
	t.Helper()
	var out bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote),
		goldmark.WithRendererOptions(unsafehtml.WithUnsafe()))
	require.NoError(t, parser.Convert([]byte(page), &out))
	return readHTML(t, out.String())
}

// whatGitHubLinks is what it finds in the text that the parser leaves.
const whatGitHubLinks = `@|#\d|GH-\d|:\w+:|\$|\b[0-9a-f]{7,}\b`

func TestMarkdownKeepsTextAsText(t *testing.T) {
	harmless := readMarkdown(t, render(t, "markdown", findingsWith("word")))
	marked := readMarkdown(t, render(t, "markdown", findingsWith("word"))+hostileTexts[0])
	require.NotEqual(t, harmless.shape, marked.shape, "the parser must see markup")

	texts, random := slices.Clone(hostileTexts), rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("`,``,*,_,[,],(,),<,>,\\,!,#,@,&,;,:,.,-,+,=,~,|,\",', ,  ,1,a,\u00a0", ",")
	for range 300 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	for _, text := range filtered(texts, func(text string) bool { return strings.TrimSpace(text) != "" }) {
		f := findingsWith(text)
		got, want := readMarkdown(t, render(t, "markdown", f)), inFull(f)
		require.Equal(t, harmless.shape, got.shape, "%q", text)
		require.NotRegexp(t, whatGitHubLinks, got.prose, "%q", text)
		for _, line := range append(phrasesOf(append(want.sections(), section{Rows: want.Lead})...), want.Headline, want.About[0]) {
			require.Contains(t, got.text, visible(line), "%q", text)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("`\x01 𝄞", 4000)} {
		f := findingsWith(text)
		f.Controls = slices.Repeat(f.Controls, 60)
		f.Changes = slices.Repeat(f.Changes, 60)
		f.Denials = slices.Repeat(f.Denials, 60)
		f.Warnings, f.NotCovered = slices.Repeat(f.Warnings, 60), slices.Repeat(f.NotCovered, 60)
		page := render(t, "markdown", f)
		assert.Less(t, len(page), 65_536)
		assert.Regexp(t, `(?s)^## roguard: INCOMPLETE.*\*\*failed\*\*.*and \d+ more.*### Not covered`, page)
	}
}
