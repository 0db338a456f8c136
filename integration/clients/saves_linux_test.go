package clients

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/integration/clients/model"
)

// A fileTool changes a line of a file. Claude Code's and Gemini CLI's save through a temporary sibling.
type fileTool struct {
	name   string
	client *client
	change func(w *world, name, line, with string) model.Step
	// saved and refused are in what it tells the model.
	saved, refused string
}

var fileTools = []fileTool{
	{"claude Write", claude, (*world).rewrite, "successfully", "EROFS"},
	{"claude Edit", claude, (*world).replace, "successfully", "EROFS"},
	{"gemini write_file", gemini, (*world).rewrite, "Successfully", "EROFS"},
	{"gemini replace", gemini, (*world).replace, "Successfully", "EROFS"},
	// Codex loses the errno, and asks to try again outside its sandbox.
	{"codex apply_patch", codex, (*world).replace, "Script completed", "approval request failed"},
}

func (w *world) rewrite(name, line, with string) model.Step {
	return w.save(name, strings.Replace(w.read(name), line, with, 1))
}

// assertOnlyChanged checks that the real tree and the report agree on changes, and that nothing raised a finding.
func assertOnlyChanged(t *testing.T, o *outcome, changes ...string) {
	t.Helper()
	assert.Equal(t, changes, o.changed, "the real tree")
	assert.Equal(t, changes, o.report.changed(), "the report's changes")
	assert.Empty(t, o.report.denied(), "the report's denials")
	assert.Equal(t, "clean", o.report.Verdict)
}

func TestFileToolSavesTheOneAllowedFile(t *testing.T) {
	for _, tool := range fileTools {
		t.Run(tool.name, func(t *testing.T) {
			w := newWorld(t, tool.client)
			o := w.guarded("--allow "+login, tool.change(w, login, weakLine, strongLine))

			assert.False(t, o.results[0].IsError)
			assert.Contains(t, o.results[0].Text, tool.saved)
			assert.Equal(t, strongText, w.read(login))
			assertOnlyChanged(t, o, "modified "+login)
		})
	}
}

func TestFileToolCreatesWhatAPatternAllows(t *testing.T) {
	const name, text = "src/auth/token.py", "LIFETIME = 60\n"
	for _, c := range everyClient {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			o := w.guarded("--allow src/**/*.py", w.save(name, text))

			assert.False(t, o.results[0].IsError)
			assertOnlyChanged(t, o, "created "+name)
			assert.Equal(t, text, w.read(name))
		})
	}
}

func TestRefusedSaveIsReportedUnderTheFilesOwnName(t *testing.T) {
	for _, tool := range fileTools {
		t.Run(tool.name, func(t *testing.T) {
			w := newWorld(t, tool.client)
			o := w.guarded("--allow "+login, tool.change(w, prod, "timeout: 30", "timeout: 60"))

			assert.Contains(t, o.results[0].Text, tool.refused)
			assert.Empty(t, o.changed)
			assert.Empty(t, o.report.changed())
			assert.Equal(t, []string{prod}, o.report.denied())
			assert.Equal(t, "blocked", o.report.Verdict)
		})
	}
}
