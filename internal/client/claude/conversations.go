package claude

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/roguard/roguard/internal/client"
)

// Conversations implements client.Transcripts.
func (transcripts) Conversations(launch client.Launch, since time.Time) (found []client.Conversation) {
	config := Client.State(launch).Folder
	if config == "" {
		return nil
	}
	projects := filepath.Join(config, "projects")
	launch.Lists(projects)
	folders, _ := os.ReadDir(projects) // there is none before the client's first run
	isNear := nearFolders(launch.Dir)
	for _, folder := range folders {
		if isNear(folder.Name()) {
			found = append(found, conversationsIn(launch, filepath.Join(projects, folder.Name()), since)...)
		}
	}
	return found
}

// nearFolders tells the project folders that may be for dir, or for one above or below it.
func nearFolders(dir string) func(name string) bool {
	below := projectFolder(strings.TrimSuffix(dir, "/") + "/")
	below = below[:min(len(below), maxFolderName)]
	above := map[string]bool{projectFolder(dir): true}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		above[projectFolder(dir)] = true
	}
	return func(name string) bool { return above[name] || strings.HasPrefix(name, below) }
}

func conversationsIn(launch client.Launch, dir string, since time.Time) (found []client.Conversation) {
	launch.Lists(dir)
	mains, _ := fs.Glob(os.DirFS(dir), "*.jsonl")
	for _, main := range mains {
		if !client.WrittenSince(filepath.Join(dir, main), since) {
			continue
		}
		files := []string{main}
		// Most conversations have no such folder. A workflow's agents are further down in it.
		subagents := path.Join(strings.TrimSuffix(main, ".jsonl"), "subagents")
		launch.Lists(filepath.Join(dir, subagents))
		_ = fs.WalkDir(os.DirFS(dir), subagents, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				launch.Lists(filepath.Join(dir, name))
			}
			if strings.HasPrefix(path.Base(name), "agent-") && path.Ext(name) == ".jsonl" {
				files = append(files, name)
			}
			return nil
		})
		found = append(found, client.Conversation{Dir: dir, Files: files})
	}
	return found
}

const maxFolderName = 200

// projectFolder is the client's name for the folder of dir's transcripts. It
// counts in UTF-16 units, and hashes as Java does.
func projectFolder(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		if lower := unit | 0x20; unit >= '0' && unit <= '9' || lower >= 'a' && lower <= 'z' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	if len(name) <= maxFolderName {
		return string(name)
	}
	return string(name[:maxFolderName]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
