package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/paths"
)

// ssh will not start if a file of its settings belongs to anyone but its user or root. In an ordinary user's
// namespace root's files show as nobody's, so the command gets copies of its own in their place.

// sshFolders are where builds of ssh keep the machine's settings.
var sshFolders = []string{"/etc/ssh", "/usr/etc/ssh", "/usr/local/etc", "/usr/local/etc/ssh"}

// sshToken stands for something that only ssh knows, such as the host's name.
var sshToken = regexp.MustCompile(`%\w`)

// rootsSSHSettings returns the files of root's that ssh may read as its settings, with their links resolved.
func rootsSSHSettings() []string {
	var s sshSettings
	if account, err := user.Current(); err == nil { // ssh ignores HOME.
		s.home = account.HomeDir
		s.visit(filepath.Join(s.home, ".ssh/config"), filepath.Join(s.home, ".ssh"))
	}
	for _, folder := range sshFolders {
		s.visit(filepath.Join(folder, "ssh_config"), folder)
	}
	return s.ofRoot
}

type sshSettings struct {
	home         string
	seen, ofRoot []string
}

// visit follows a file and all that it includes. base is where a relative name in it starts.
func (s *sshSettings) visit(name, base string) {
	const maxSize = 1 << 20
	path, err := filepath.EvalSymlinks(name)
	if err != nil || slices.Contains(s.seen, path) {
		return
	}
	s.seen = append(s.seen, path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return
	}
	// One that others may write is refused outside too.
	if info.Sys().(*syscall.Stat_t).Uid == 0 && info.Mode()&0o022 == 0 {
		s.ofRoot = append(s.ofRoot, path)
	}
	for _, pattern := range s.included(string(text)) {
		matches, _ := filepath.Glob(paths.Absolute(base, pattern)) // A bad pattern matches nothing.
		for _, match := range matches {
			s.visit(match, base)
		}
	}
}

// included returns the patterns in a file's Include lines.
func (s *sshSettings) included(text string) (patterns []string) {
	for keyword, value := range credential.SSHSettings(text) {
		if keyword != "include" {
			continue
		}
		pattern := os.ExpandEnv(value)
		for _, home := range []string{"~/", "%d/"} {
			if rest, found := strings.CutPrefix(pattern, home); found {
				pattern = filepath.Join(s.home, rest)
			}
		}
		patterns = append(patterns, sshToken.ReplaceAllString(pattern, "*"))
	}
	return patterns
}
