package report

import (
	"encoding/json"
	"fmt"
	"strings"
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
	assert.Contains(t, Briefing(f.Run.Header, ""), "In /p you may change nothing")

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
	assert.Contains(t, text, "\nchanged: /q/d (modified); git's data\n")
}

var withHome = audit.Header{
	Dir: "/h/p", Mountpoint: "/h/p", Home: "/h", Roots: []audit.Root{{Path: "/h/p", Scanned: true}, {Path: "/h"}},
}

func TestGuardingHomeAddsNothingToAQuietReport(t *testing.T) {
	without := withHome
	without.Roots = without.Roots[:1]
	_, want, _ := strings.Cut(render(t, "text", judgeLog(t, without, "allow a")), " in /h/p")
	_, got, _ := strings.Cut(render(t, "text", judgeLog(t, withHome, "allow a")), " in /h/p")
	require.Contains(t, want, "Changes: 1")
	assert.Equal(t, want, got)
}

func TestManyRefusalsInHomeAreOneLine(t *testing.T) {
	events := []string{"deny a", "deny /h/notes/todo.md"}
	for i := range 2000 {
		events = append(events, fmt.Sprintf("deny /h/.d%d/f", i))
	}
	f := judgeLog(t, withHome, events...)
	text := render(t, "text", f)
	assert.Contains(t, text, "\nRefused: 2002\n")
	assert.Contains(t, text, " ~/notes/todo.md and others in ~, by an unknown program, 2001 times ")
	assert.Contains(t, text, " to allow ~/notes/todo.md, add --allow ~/notes\n")
	_, refused, _ := strings.Cut(text, "\nRefused: ")
	refused, _, _ = strings.Cut(refused, "\n\n")
	assert.Len(t, strings.Split(refused, "\n"), 4, "the title, a row for each side, and the hint")
	assert.Equal(t, 2, strings.Count(Hints(f), "\n"))

	var got struct {
		Denials []struct{ Count int }
		Hints   []jsonHint
	}
	require.NoError(t, json.Unmarshal([]byte(render(t, "json", f)), &got))
	var total int
	for _, d := range got.Denials {
		total += d.Count
	}
	assert.Equal(t, 2002, total)
	assert.Equal(t, []jsonHint{{Flag: "--allow ~/notes", Paths: texts([]string{"/h/notes/todo.md"})}}, got.Hints)
}
