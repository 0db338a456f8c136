package report

import (
	"compress/gzip"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func TestSARIFMeetsItsSchema(t *testing.T) {
	file, err := os.Open("testdata/sarif-2.1.0-rtm.5.json.gz")
	require.NoError(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(t, err)
	source, err := jsonschema.UnmarshalJSON(unpacked)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("sarif.json", source))
	schema, err := compiler.Compile("sarif.json")
	require.NoError(t, err)
	validate := func(page string) error {
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(page))
		require.NoError(t, err)
		return schema.Validate(log)
	}

	for _, f := range append(mapped(hostileTexts, findingsWith), findingsOf(), &crosscheck.Findings{}, busyRun(3)) {
		require.NoError(t, validate(render(t, "sarif", f)))
	}
	assert.Error(t, validate(strings.Replace(render(t, "sarif", findingsWith("a")), `"error"`, `"dire"`, 1)),
		"the schema must turn something down")
}

func sarifOf(t *testing.T, f *crosscheck.Findings) sarifRun {
	t.Helper()
	var log sarifLog
	require.NoError(t, json.Unmarshal([]byte(render(t, "sarif", f)), &log))
	return log.Runs[0]
}

func TestSARIFKeepsTextAsText(t *testing.T) {
	harmless := sarifOf(t, findingsWith("word")).Results
	assert.Equal(t, mapped(sarifRules, func(r sarifRule) string { return r.ID }),
		mapped(harmless, func(r sarifResult) string { return r.Rule }))
	link, escape := regexp.MustCompile(`(^|[^\\])(\\\\)*\]\(`), regexp.MustCompile(`\\(.)`)
	unbraced := strings.NewReplacer("{{", "{", "}}", "}")
	for _, text := range hostileTexts {
		f := findingsWith(text)
		var told strings.Builder
		for i, result := range sarifOf(t, f).Results {
			message := result.Message.Text
			assert.NotRegexp(t, link, message)
			assert.NotContains(t, strings.ReplaceAll(message, "{{", ""), "{", "a placeholder")
			if strings.Contains(message, "](") {
				message = escape.ReplaceAllString(message, "$1")
			}
			told.WriteString(unbraced.Replace(message))
			assert.Equal(t, readMarkdown(t, harmless[i].Message.Markdown).shape,
				readMarkdown(t, unbraced.Replace(result.Message.Markdown)).shape, "%q", text)

			uri, err := url.Parse(result.Locations[0].Physical.File.URI)
			require.NoError(t, err)
			if result.Rule != "evidence-damaged" {
				assert.Equal(t, text, strings.TrimPrefix(uri.Path, "./"))
			}
		}
		for _, line := range phrasesOf(section{Rows: inFull(f).Findings.Rows}) {
			assert.Contains(t, told.String(), strings.TrimRight(line.String(), " "), "%q", text)
		}
	}
}

func TestSARIFSaysWhatItLeavesOut(t *testing.T) {
	run := sarifOf(t, busyRun(ampleRows+5))
	assert.Len(t, run.Results, ampleRows)
	assert.Equal(t, "Refused: and 5 more (see --format json)", run.Invocations[0].Notifications[0].Message.Text)
}
