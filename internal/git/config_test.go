package git

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestByteOrderMarkLeavesValuesAsGitReadsThem(t *testing.T) {
	r := newFixture(t, "")
	file := filepath.Join(r.dir, "config")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff[core]\r\n\thooksPath = caf\xe9\r\n"), 0o600))
	assert.Equal(t, []string{r.run("git config --file config core.hooksPath")}, ConfigValues(file, "hooksPath"))
}

func TestConfigInUTF16IsNotInert(t *testing.T) {
	_, isHarmful := ConfigChange{Wanted: []byte("[core]\n")}.Harm()
	assert.False(t, isHarmful)
	_, isHarmful = ConfigChange{Wanted: []byte("\xff\xfe[\x00c\x00o\x00r\x00e\x00]\x00\n\x00")}.Harm()
	assert.True(t, isHarmful)
}
