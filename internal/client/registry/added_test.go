package registry

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/client"
)

func TestAddedFoldersComeFromFlagsAndSettings(t *testing.T) {
	settings := map[string]string{
		"/h/.claude/settings.json":   `{"permissions": {"additionalDirectories": ["~/notes"]}}`,
		"/w/a/.gemini/settings.json": `{"context": {"includeDirectories": ["~/notes"]}}`,
	}
	for command, want := range map[string][]string{
		"claude --add-dir ../lib /x -p go":       {"/w/lib", "/x", "/h/notes"},
		"codex exec --add-dir ../lib go":         {"/w/lib"},
		"gemini --include-directories ../lib,/x": {"/w/lib", "/x", "/h/notes"},
	} {
		launch := client.Launch{
			Dir: "/w/a", Argv: strings.Fields(command),
			Getenv: func(name string) string { return map[string]string{"HOME": "/h"}[name] },
			ReadFile: func(name string) ([]byte, error) {
				if content, found := settings[name]; found {
					return []byte(content), nil
				}
				return nil, fs.ErrNotExist
			},
		}
		assert.Equal(t, want, StartedBy(launch.Argv).Snapshot(launch).AddedFolders, command)
	}
}
