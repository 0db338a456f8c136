package report

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

var withFurtherRoot = audit.Header{
	Dir: "/p", Mountpoint: "/p", Roots: []audit.Root{{Path: "/p", Scanned: true}, {Path: "/q"}},
}

func TestEveryFormatTellsOfAFurtherRoot(t *testing.T) {
	f := judgeLog(t, withFurtherRoot, "deny /q/kept", "allow /q/d/a")
	for _, format := range Formats() {
		page := render(t, format, f)
		assert.Contains(t, page, "/q/kept", format)
		assert.NotContains(t, page, "/p/q", format)
		assert.Regexp(t, "/q`? is guarded without a scan", page, format)
	}
	assert.Contains(t, render(t, "text", f), "\nalso guarded: /q\n")
	assert.Contains(t, Briefing(f.Run.Header, ""), "In /p and /q you may change nothing")

	var got struct{ Run map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(render(t, "json", f)), &got))
	assert.JSONEq(t, `[{"path": "/p", "scanned": true}, {"path": "/q", "scanned": false}]`, string(got.Run["roots"]))
	assert.NotRegexp(t, `"roots"|without a scan`, render(t, "json", judgeLog(t, inProject)))
}

func TestSARIFLocatesAFurtherRootsFileWithoutABase(t *testing.T) {
	f := judgeLog(t, withFurtherRoot, "would-deny /q/a#b")
	files := mapped(newFormatter(f, ampleRows).sarifRun().Results, func(r sarifResult) sarifFile {
		return r.Locations[0].Physical.File
	})
	// The guard's control failed, and the write is listed as well.
	assert.Equal(t, []sarifFile{{URI: "file:///q/a%23b"}, {URI: "file:///q/a%23b"}}, files)
}

func TestNamesInAFurtherRoot(t *testing.T) {
	f := judgeLog(t, withFurtherRoot, "allow /q/.git/index", "allow /q/d")
	touches := Touches(f)
	assert.Equal(t, []string{"an unknown program"}, touches("/q/d/below"))
	assert.Empty(t, touches("/q/other"))
	text, _ := Gate(f)
	assert.Contains(t, text, "\nchanged: /q/d (modified)\n")
}
