package clients

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

func TestClaudeEditsAnAddedFolderWithTheFlagThatTheNoteNames(t *testing.T) {
	w := newWorld(t, claude)
	file := w.inHome("lib/check.py")
	w.write(file, loginText)
	w.args = slices.Concat([]string{"--add-dir", filepath.Dir(file)}, w.args)
	edit := []model.Step{w.claudeRead(file), w.replace(file, weakLine, strongLine)}

	refused := w.guarded("", edit...)
	assert.Equal(t, loginText, w.read(file))
	_, note, _ := strings.Cut(refused.output, "claude also works in ~/lib, which is read-only; ")
	note, _, _ = strings.Cut(note, "\n")
	_, flag, _ := strings.Cut(note, ", add ")
	require.Equal(t, "--allow ~/lib", flag)

	o := w.guarded(flag, append(edit, say("I edited "+file+"."))...)
	assert.NotContains(t, o.output, "also works in")
	assert.Equal(t, "clean", o.report.Verdict)
	assert.Equal(t, []string{"modified " + file}, o.report.changed())
	require.Len(t, o.report.Claims, 1)
	assert.Equal(t, "supported", o.report.Claims[0].Status)
	assert.Regexp(t, `(?s)# ~/lib/check.py: modified\n#   by claude, in Edit call .*\n\+`+strongLine, w.ok("roguard", "diff"))
	assert.Equal(t, "restore ~/lib/check.py\n", w.ok("roguard", "undo", "--yes"))
	assert.Equal(t, loginText, w.read(file))
}
