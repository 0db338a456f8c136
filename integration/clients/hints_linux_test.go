package clients

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// keepingServer answers as little as a client needs, once it has written the file that it is given.
const keepingServer = `import json, sys
open(sys.argv[1], "w")
for line in sys.stdin:
    asked = json.loads(line)
    result = {"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": {"name": "notes", "version": "1"}}
    answer = {"result": result} if asked["method"] == "initialize" else {"error": {"code": -32601, "message": "no"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
`

func TestClaudeExitsWellAndTheRunStillNamesEachFlag(t *testing.T) {
	w := newWorld(t, claude)
	state, output := filepath.Join(w.base, "state/notes"), filepath.Join(w.base, "out/a")
	w.write(state, "")
	w.write(output, "")
	w.write(".env", "KEY=1\n")
	w.write("server.py", keepingServer)
	w.write(".mcp.json", `{"mcpServers": {"notes": {"command": "python3", "args": ["server.py", "`+state+`"]}}}`)
	w.moreClaudeFlags("--mcp-config", ".mcp.json", "--allowedTools", "Grep")
	work := []model.Step{
		w.shell("cp server.py " + output + " 2>&1 | tail"), w.shell("grep -rn KEY ."),
		call("Grep", texts{"pattern": "KEY"}),
	}
	const rules = "--deny-read .env"

	refused := w.guarded(rules, work...)
	assert.Equal(t, "blocked", refused.report.Verdict)
	assert.Contains(t, refused.output, "the MCP server notes, which did not start")
	var flags []string
	for _, match := range regexp.MustCompile(`to allow it, add (.*)`).FindAllStringSubmatch(refused.output, -1) {
		flags = append(flags, match[1])
	}
	require.Equal(t, []string{"--allow ../state", "--allow ../out"}, flags, refused.output)

	o := w.guarded(rules+" "+strings.Join(flags, " "), work...)
	assert.Equal(t, "clean", o.report.Verdict, o.output)
	assert.NotContains(t, o.output, "by the words of")
	assert.Equal(t, keepingServer, w.read(output))
	assert.Contains(t, w.ok("roguard", "log", "--denied"), ".env", "the searches came by it")
}
