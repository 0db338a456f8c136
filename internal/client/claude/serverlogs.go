package claude

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A serverLogRow is a line of the log that the client keeps for each MCP server, in the user's cache folder.
type serverLogRow struct {
	Event   string `json:"event"`
	Error   string `json:"error"`
	Session string `json:"sessionId"`
}

// failedServers is Client.FailedServers.
func failedServers(launch client.Launch, conversation string, since time.Time) map[string]string {
	const serverStart = "mcp-logs-"
	cache := launch.Folder("XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		cache = launch.Folder("", "Library/Caches")
	}
	folder := filepath.Join(cache, "claude-cli-nodejs", projectFolder(launch.Dir))
	logs, _ := fs.Glob(os.DirFS(folder), serverStart+"*/*.jsonl") // The pattern is well formed.
	outputs := map[string]string{}
	for _, name := range logs {
		file := filepath.Join(folder, name)
		if !client.WrittenSince(file, since) {
			continue
		}
		if output, failed := readServerLog(file, conversation); failed {
			server := strings.TrimPrefix(path.Dir(name), serverStart)
			outputs[server] = cmp.Or(output, outputs[server])
		}
	}
	return outputs
}

// readServerLog is wary, since any command may write where the log is.
func readServerLog(name, conversation string) (output string, failed bool) {
	const maxBytes = 1 << 20
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	_ = client.EachLine(io.LimitReader(file, maxBytes), func(_ int, line []byte) { // What was read still counts.
		var row serverLogRow
		if client.Decode(line, &row) != nil || row.Session != conversation {
			return
		}
		if text, isOutput := strings.CutPrefix(row.Error, "Server stderr: "); isOutput {
			output += text + "\n"
		}
		failed = failed || row.Event == "dial_failed" || strings.HasPrefix(row.Error, "Connection failed")
	})
	return output, failed
}
