package audit

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/mutate"
)

func FuzzLogReader(f *testing.F) {
	whole := fixtureLog(f)
	mutate.Seed(f, 1000, string(whole))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, lines := newParser(func(e Event) error {
			require.True(t, filepath.IsLocal(e.Path), "%q", e.Path)
			text, err := e.MarshalJSON()
			require.NoError(t, err)
			require.True(t, json.Valid(text))
			return nil
		}), newLineReader(bytes.NewReader(data))
		if err := lines.drain(p.line); err != nil {
			require.ErrorContains(t, err, "upgrade roguard")
			return
		}
		require.NoError(t, p.end(false, len(lines.partial) > 0))
		require.Equal(t, bytes.Equal(data, whole), p.run.Damage == nil, "only the log itself is whole")
	})
}
