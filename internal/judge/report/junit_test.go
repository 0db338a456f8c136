package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJUnitHasACaseForEachStoryAndKeepsTextAsText(t *testing.T) {
	for _, text := range hostileTexts {
		var got struct {
			Suite struct {
				junitCounts
				Cases []struct {
					Name    string `xml:"name,attr"`
					Class   string `xml:"classname,attr"`
					Results []struct {
						XMLName xml.Name
						Message string `xml:"message,attr"`
						Text    string `xml:",chardata"`
					} `xml:",any"`
				} `xml:"testcase"`
				Output string `xml:"system-out"`
			} `xml:"testsuite"`
		}
		f := findingsWith(text)
		require.NoError(t, xml.Unmarshal([]byte(render(t, "junit", f)), &got), "%q", text)
		var outcomes []string
		var failures strings.Builder
		for _, c := range got.Suite.Cases {
			require.Len(t, c.Results, 1, "%q", text)
			result := c.Results[0]
			outcomes = append(outcomes, c.Class+" "+result.XMLName.Local)
			if result.XMLName.Local == "failure" {
				assert.Contains(t, result.Message, c.Name)
				failures.WriteString(result.Message + "\n" + result.Text)
			}
		}
		assert.Equal(t, []string{
			"roguard.control failure", "roguard.control system-out",
			"roguard.control skipped", "roguard.control skipped",
			"roguard.claim failure", "roguard.claim failure", "roguard.claim failure",
			"roguard.claim system-out", "roguard.commit failure", "roguard.risk failure", "roguard.run error",
		}, outcomes)
		assert.Equal(t, junitCounts{Tests: 11, Failures: 6, Errors: 1, Skipped: 2}, got.Suite.junitCounts)
		assert.Equal(t, render(t, "text", f), got.Suite.Output)
		for _, line := range phrasesOf(section{Rows: inFull(f).Findings.Rows}) {
			assert.Contains(t, failures.String(), strings.TrimRight(line.String(), " "), "%q", text)
		}
	}
}

func TestJUnitIsRedIfAProtectedPathChangedUnguarded(t *testing.T) {
	f := findingsOf()
	assert.Contains(t, render(t, "junit", f), `failures="0" errors="0"`)
	f.Scan = findingsWith("config").Scan
	assert.Contains(t, render(t, "junit", f),
		`<error message="1 protected path changed without passing the guard: config"`)
}
