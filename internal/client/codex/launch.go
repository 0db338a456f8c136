package codex

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// parseFlags returns the settings that the command line gives, or nil if it gives none.
func parseFlags(launch client.Launch) *config {
	values := map[string]string{}
	for _, setting := range launch.Flag("-c", "--config") {
		key, value, _ := strings.Cut(setting, "=")
		values[strings.TrimSpace(key)] = value
	}
	for _, feature := range launch.Flag("--enable") {
		values["features."+feature] = "true"
	}
	for _, feature := range launch.Flag("--disable") {
		values["features."+feature] = "false"
	}
	var flags *config
	var text string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// A value that is not TOML is a string. One that is wrong even so, the client refuses.
		for _, value := range []string{values[key], strconv.Quote(values[key])} {
			if c, err := parseConfig(".toml", []byte(text+key+"="+value)); err == nil {
				flags = &c
				text = text + key + "=" + value + "\n"
				break
			}
		}
	}
	return flags
}

// projectFolders returns those from the repository's root down to dir,
// and the main checkout's root if that is a linked worktree.
func projectFolders(launch client.Launch, dir string) (folders []string, mainRoot string) {
	for root := dir; ; root = filepath.Dir(root) {
		folders = slices.Insert(folders, 0, root)
		if info, err := os.Stat(filepath.Join(root, ".git")); err == nil && info.IsDir() {
			return folders, ""
		} else if err == nil {
			link, _ := launch.ReadFile(filepath.Join(root, ".git"))
			gitDir := paths.Absolute(root, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
			mainRoot, _, _ = strings.Cut(gitDir, "/.git/worktrees/")
			return folders, mainRoot
		}
		if root == filepath.Dir(root) {
			return []string{dir}, ""
		}
	}
}
