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

// parseConfig decodes UTF-16, which is harmless only as long as git takes nothing from such a file.
func TestGitReadsNothingAfterAUTF16Mark(t *testing.T) {
	r := newFixture(t, "")
	for _, mark := range []string{`\377\376`, `\376\377`} {
		write := `printf '` + mark + `\n[core]\npager = x\n' > config;`
		assert.Equal(t, "refused", r.run(write+"git config --file config --list 2>/dev/null || echo refused"))
	}
}
