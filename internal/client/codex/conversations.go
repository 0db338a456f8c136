package codex

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// The first row holds the system prompt.
const maxHeaderBytes = 4 << 20

// Conversations implements client.Transcripts. It does not go by the folder:
// a conversation can be resumed in another than the one that its first row names.
func (transcripts) Conversations(launch client.Launch, since time.Time) (found []client.Conversation) {
	home := Client.State(launch).Folder
	if home == "" {
		return nil
	}
	for _, folder := range []string{"sessions", "archived_sessions"} {
		found = append(found, conversationsIn(launch, filepath.Join(home, folder), since)...)
	}
	return found
}

// conversationsIn looks in every day's folder, because a resumed conversation stays in its first.
// It puts each subagent's rollout after its main one. One whose header cannot be read stands alone.
func conversationsIn(launch client.Launch, dir string, since time.Time) (found []client.Conversation) {
	launch.Lists(dir)
	at := map[string]int{}
	// There is no such folder before the client's first run.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			launch.Lists(filepath.Join(dir, name))
		}
		isRollout := strings.HasPrefix(path.Base(name), "rollout-") && path.Ext(name) == ".jsonl" && !entry.IsDir()
		if !isRollout || !client.WrittenSince(filepath.Join(dir, name), since) {
			return nil
		}
		header := headerOf(dir, name)
		switch i, known := at[header.conversation()]; {
		case !known || header.conversation() == "":
			at[header.conversation()] = len(found)
			found = append(found, client.Conversation{Dir: dir, Files: []string{name}})
		case header.Parent == "":
			found[i].Files = slices.Insert(found[i].Files, 0, name)
		default:
			found[i].Files = append(found[i].Files, name)
		}
		return nil
	})
	return found
}

// headerOf leaves it to Read to say what is wrong with a file.
func headerOf(dir, name string) *payload {
	var first row
	_ = client.UseRegular(dir, name, func(_ string, file *os.File) error {
		line, _ := bufio.NewReader(io.LimitReader(file, maxHeaderBytes)).ReadBytes('\n')
		return client.Decode(client.Text(line), &first)
	})
	return &first.Payload
}
