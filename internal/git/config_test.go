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
	anywhere := func(string) bool { return true }
	assert.True(t, IsInertConfig([]byte("[core]\n"), anywhere))
	assert.False(t, IsInertConfig([]byte("\xff\xfe[\x00c\x00o\x00r\x00e\x00]\x00\n\x00"), anywhere))
}
