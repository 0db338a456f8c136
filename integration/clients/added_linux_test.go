package clients

import (
	"path/filepath"
	"regexp"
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
	claudeSettings{}.with("PreToolUse", "Edit", "echo seen >> ~/hook.log").writeIn(w)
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
	assert.Regexp(t, `(?s)# ~/lib/check.py: modified\n#   by claude, in Edit call .*\n\+`+regexp.QuoteMeta(strongLine), w.ok("roguard", "diff"))
	assert.Equal(t, "restore ~/lib/check.py\n", w.ok("roguard", "undo", "--yes"))
	assert.Equal(t, loginText, w.read(file))

	assert.Equal(t, "seen\nseen\n", w.read(w.inHome("hook.log")), "undo leaves the hook's record of both runs")
	w.ok("roguard", "undo", "--yes", "~/hook.log")
	assert.Equal(t, "seen\n", w.read(w.inHome("hook.log")))
}

func TestClaudesEditInNoRootGetsAFlagFromTheTranscript(t *testing.T) {
	w := newWorld(t, claude)
	file := filepath.Join(w.base, "lib/src/check.py")
	w.write(file, loginText)
	w.args = slices.Concat([]string{"--add-dir", "../lib"}, w.args)

	o := w.guarded("", w.claudeRead(file), w.replace(file, weakLine, strongLine))
	assert.Equal(t, loginText, w.read(file))
	assert.Contains(t, o.output, "for changes there with a log and undo, add --allow ../lib\n")
	assert.Contains(t, o.output, "to "+file+"; to allow it, add --allow ../lib/src\n")
}
