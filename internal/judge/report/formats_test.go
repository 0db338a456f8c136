package report

import (
	"io"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func TestFormatIsChosenByNameThenByEnding(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"", "", "text"}, {"", "report.txt", "text"}, {"", "a.html/report", "text"},
		{"", "R.HTML", "html"}, {"", "r.md", "markdown"}, {"", "r.xml", "junit"},
		{"", "r.json", "json"}, {"", "r.sarif", "sarif"}, {"", "r.sarif.json", "sarif"}, {"text", "r.html", "text"},
	} {
		format, err := ChooseFormat(c.name, c.file)
		require.NoError(t, err)
		assert.Equal(t, c.want, format.Name, "%+v", c)
	}
	_, err := ChooseFormat("pdf", "r.html")
	assert.EqualError(t, err, `unknown format "pdf"; use text, json, markdown, html, sarif or junit`)
}

func TestNoFormatHoldsAnInvisibleCharacter(t *testing.T) {
	// JSON is exact, by its contract.
	for _, format := range filtered(formats, func(f Format) bool { return f.Name != "json" }) {
		for _, text := range hostileTexts {
			page := render(t, format.Name, findingsWith(text))
			assert.True(t, utf8.ValidString(page), "%s: %q", format.Name, text)
			assert.Negative(t, strings.IndexFunc(page, func(r rune) bool { return r != '\n' && !strconv.IsGraphic(r) }),
				"%s: %q", format.Name, text)
		}
	}
}

func TestEveryFormatTellsAnUnreadableRun(t *testing.T) {
	f := &crosscheck.Findings{Verdict: crosscheck.Incomplete}
	f.Run.Damage = findingsWith("gone").Run.Damage
	for _, format := range formats {
		assert.Contains(t, render(t, format.Name, f), "gone", format.Name)
	}
}

func BenchmarkFormats(b *testing.B) {
	f := busyRun(1000)
	for _, format := range formats {
		b.Run(format.Name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, format.Write(io.Discard, f))
			}
			b.ReportMetric(float64(len(render(b, format.Name, f)))/1e6, "MB")
		})
	}
}
