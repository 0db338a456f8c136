package client

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

// Whatever the settings, adding the hook either fails or keeps the rest, and adding it again changes nothing.
func FuzzAddHook(f *testing.F) {
	mutate.Seed(f, 2000, `{}`, `{"a": 1.0, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}], "Other": 1}}`, `{"hooks": null, "\u00e9": [{}]}`)
	dialect, hook := Dialect{Start: "Start", Stop: "Stop", TimeoutUnit: time.Second}, OwnHook{Command: "roguard hook x", Turns: 1}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ReadHookCall(data)
		before, err := ParseObject(data)
		settings, _ := ParseObject(data)
		if err != nil || dialect.AddHook(&settings, hook) != nil {
			return
		}
		after, err := ParseObject(settings.JSON())
		require.NoError(t, err)
		for _, member := range before {
			if member.Name != "hooks" {
				assert.Equal(t, member.Value, after.Get(member.Name))
			}
		}
		require.NoError(t, dialect.AddHook(&after, hook))
		assert.Equal(t, string(settings.JSON()), string(after.JSON()))
		assert.Contains(t, string(after.Get("hooks")), hook.Command)
	})
}

func TestIsOwnHook(t *testing.T) {
	for command, want := range map[string]bool{
		"roguard hook claude": true, "'/my tools/roguard' hook codex": true, "! command -v roguard >/dev/null || roguard hook gemini": true,
		"roguard gate": false, "roguard hook claude; ./mine": false, "git hook run": false,
		"./mine && roguard hook claude": false, "roguard-tools/lint hook pre": false,
	} {
		assert.Equal(t, want, IsOwnHook(command), command)
	}
}
