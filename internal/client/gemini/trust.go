package gemini

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// trustAdvice returns "" if the launch, or the list in the user's folder, says whether the working folder is trusted.
func trustAdvice(launch client.Launch, user string) string {
	if launch.Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "" || slices.Contains(launch.Argv, "--skip-trust") {
		return ""
	}
	var levels map[string]string
	list := cmp.Or(launch.Folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH", ""), within(user, "trustedFolders.json"))
	if content, err := launch.ReadFile(list); err == nil && json.Unmarshal(content, &levels) != nil {
		return "" // it may have comments, and an answer among them
	}
	for folder, level := range levels {
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if paths.Within(launch.Dir, folder) {
			return ""
		}
	}
	return "answer it once without roguard, or give it --skip-trust"
}
