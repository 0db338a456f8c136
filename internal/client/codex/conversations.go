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
	"syscall"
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
		dir := filepath.Join(home, folder)
		for _, files := range groupRollouts(dir, recentRollouts(dir, since)) {
			found = append(found, client.Conversation{Dir: dir, Files: files})
		}
	}
	return found
}

// recentRollouts looks in every day's folder, because a resumed conversation stays in its first.
func recentRollouts(dir string, since time.Time) (names []string) {
	// There is no such folder before the client's first run.
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		isRollout := strings.HasPrefix(path.Base(name), "rollout-") && path.Ext(name) == ".jsonl" && !entry.IsDir()
		if isRollout && client.WrittenSince(filepath.Join(dir, name), since) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// groupRollouts puts each subagent's rollout after its main one. One whose header cannot be read stands alone.
func groupRollouts(dir string, names []string) (all [][]string) {
	at := map[string]int{}
	for _, name := range names {
		header := headerOf(filepath.Join(dir, name))
		switch i, known := at[header.conversation()]; {
		case !known || header.conversation() == "":
			at[header.conversation()] = len(all)
			all = append(all, []string{name})
		case header.Parent == "":
			all[i] = slices.Insert(all[i], 0, name)
		default:
			all[i] = append(all[i], name)
		}
	}
	return all
}

// headerOf neither follows a link nor waits on a pipe: the agent can write this folder.
func headerOf(name string) *payload {
	var first row
	if file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			line, _ := bufio.NewReader(io.LimitReader(file, maxHeaderBytes)).ReadBytes('\n')
			_ = client.Decode(client.Text(line), &first) // Read will say what is wrong
		}
	}
	return &first.Payload
}
