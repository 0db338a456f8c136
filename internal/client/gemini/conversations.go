package gemini

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Conversations implements client.Transcripts.
func (transcripts) Conversations(launch client.Launch, since time.Time) (found []client.Conversation) {
	state := Client.State(launch).Folder
	if state == "" {
		return nil
	}
	launch.Lists(filepath.Join(state, "tmp"))
	projects, _ := os.ReadDir(filepath.Join(state, "tmp")) // there is none before the client's first run
	for _, project := range projects {
		if dir := filepath.Join(state, "tmp", project.Name()); mayBeNear(dir, launch.Dir) {
			found = append(found, conversationsIn(launch, filepath.Join(dir, "chats"), since)...)
		}
	}
	return found
}

// memoryOf looks up the short name that the client has given the project. It returns "" if there is none yet.
func memoryOf(state, dir string) (folder string) {
	var known struct {
		Projects map[string]string `json:"projects"`
	}
	_ = client.UseRegular(state, "projects.json", func(_ string, file *os.File) error {
		return json.NewDecoder(file).Decode(&known)
	})
	if name := known.Projects[dir]; filepath.IsLocal(name) {
		return path.Join("tmp", name, "memory")
	}
	return ""
}

const maxPathBytes = 4096

// mayBeNear is false if a project's folder says that it is for one that is neither above nor below dir.
func mayBeNear(project, dir string) bool {
	marker := filepath.Join(project, ".project_root")
	if info, err := os.Lstat(marker); err != nil || !info.Mode().IsRegular() || info.Size() > maxPathBytes {
		return true
	}
	content, _ := os.ReadFile(marker)
	root := strings.TrimSpace(string(content))
	return root == "" || paths.Within(root, dir) || paths.Within(dir, root)
}

// conversationsIn takes session-TIME-ID.jsonl with the subagents' files in the folder that is named by the whole of ID.
func conversationsIn(launch client.Launch, dir string, since time.Time) (found []client.Conversation) {
	launch.Lists(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		stem, isChat := strings.CutSuffix(entry.Name(), ".jsonl")
		if !isChat || !strings.HasPrefix(stem, "session-") ||
			!client.WrittenSince(filepath.Join(dir, entry.Name()), since) {
			continue
		}
		files := []string{entry.Name()}
		const idLength = 8
		for _, folder := range entries {
			if name := folder.Name(); folder.IsDir() && strings.HasSuffix(stem, "-"+name[:min(len(name), idLength)]) {
				launch.Lists(filepath.Join(dir, name))
				subagents, _ := fs.Glob(os.DirFS(filepath.Join(dir, name)), "*.jsonl")
				for _, subagent := range subagents {
					files = append(files, path.Join(name, subagent))
				}
			}
		}
		found = append(found, client.Conversation{Dir: dir, Files: files})
	}
	return found
}
