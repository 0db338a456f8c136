package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These servers keep a log, and answer their one tool with the token that they were given.
const (
	tokenServerJS = `#!/usr/bin/env node
require("fs").appendFileSync(process.env.LOG, "started\n");
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "tiny", version: "1"}},
    "tools/list": {tools: [{name: "token", inputSchema: {type: "object"}}]},
    "tools/call": {content: [{type: "text", text: "got " + process.env.GITHUB_TOKEN}]},
  }[method];
  const answer = result ? {result} : {error: {code: -32601, message: "unknown"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
});
`
	tokenServerPython = `import json, os, sys
def main():
    print("started", file=open(os.environ["LOG"], "a"), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "tiny", "version": "1"}},
            "tools/list": {"tools": [{"name": "token", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "got " + os.environ["GITHUB_TOKEN"]}]},
        }.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`
	packServers = `cd; chmod +x package/cli.js; tar czf tiny.tgz package
cd wheel; info=tiny-1.0.dist-info; mkdir $info; touch $info/RECORD
printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n' > $info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > $info/WHEEL
printf '[console_scripts]\ntiny = tiny:main\n' > $info/entry_points.txt
python3 -m zipfile -c ../tiny-1.0-py3-none-any.whl tiny.py $info`
)

func TestClaudeStartsAServerThroughNpx(t *testing.T) { startsServerThrough(newWorld(t, claude), "npx") }
func TestCodexStartsAServerThroughNpx(t *testing.T)  { startsServerThrough(newWorld(t, codex), "npx") }
func TestGeminiStartsAServerThroughNpx(t *testing.T) { startsServerThrough(newWorld(t, gemini), "npx") }

func TestServersStartThroughOtherLaunchers(t *testing.T) {
	tools := cmp.Or(os.Getenv("ROGUARD_TEST_TOOLS"), "/var/cache/roguard-test-tools") + "/conda/bin"
	for _, launcher := range []string{"uvx", "pnpm", "bunx"} {
		t.Run(launcher, func(t *testing.T) {
			if _, err := exec.LookPath(tools + "/" + launcher); err != nil {
				t.Skip("make test-tools installs this")
			}
			w := newWorld(t, claude)
			w.env = append(w.env, "PATH="+os.Getenv("PATH")+":"+tools)
			startsServerThrough(w, launcher)
		})
	}
}

// startsServerThrough has the user's own settings name a server, in a home that has never run the launcher.
func startsServerThrough(w *world, launcher string) {
	t := w.t
	t.Helper()
	w.write(w.inHome("package/package.json"), `{"name": "tiny", "version": "1.0.0", "bin": {"tiny": "cli.js"}}`)
	w.write(w.inHome("package/cli.js"), tokenServerJS)
	w.write(w.inHome("wheel/tiny.py"), tokenServerPython)
	w.write(w.inHome(".npmrc"), "offline=true\n")
	w.ok("sh", "-ec", packServers)
	tarball, log := w.inHome("tiny.tgz"), w.inHome("tiny.log")
	args, err := json.Marshal(map[string][]string{
		"npx":  {"-y", "--package", tarball, "tiny"},
		"pnpm": {"--silent", "dlx", tarball},
		"bunx": {"--package", "tiny@" + tarball, "tiny"},
		"uvx":  {"--offline", "--from", w.inHome("tiny-1.0-py3-none-any.whl"), "tiny"},
	}[launcher])
	require.NoError(t, err)
	entry := fmt.Sprintf(`"mcpServers": {"tiny": {"command": %q, "args": %s, "alwaysLoad": true,
		"env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}", "LOG": %q}}}`, launcher, args, log)

	use := call("mcp__tiny__token", texts{})
	c := *w.client
	configure := c.configure
	c.configure = func(w *world, url string) []string {
		env := configure(w, url)
		switch c.name {
		case claude.name:
			w.write(w.inHome(".claude.json"), "{"+entry+"}")
		case codex.name:
			file := w.inHome(".codex/config.toml")
			w.write(file, w.read(file)+fmt.Sprintf("[mcp_servers.tiny]\ncommand = %q\nargs = %s\nenv = {LOG = %q}\n"+
				"env_vars = ['GITHUB_TOKEN']\nrequired = true\nstartup_timeout_sec = 60\n"+
				"default_tools_approval_mode = 'approve'\n", launcher, args, log))
		default:
			file := w.inHome(".gemini/settings.json")
			w.write(file, "{"+strings.Replace(entry, `"alwaysLoad": true,`, "", 1)+","+w.read(file)[1:])
		}
		return append(env, "GITHUB_TOKEN=made-up", "MCP_TIMEOUT=60000", "MCP_CONNECT_TIMEOUT_MS=60000")
	}
	switch w.client = &c; c.name {
	case claude.name:
		w.moreClaudeFlags("--allowedTools", "mcp__tiny")
	case codex.name:
		use = codexTools{}.script("text(JSON.stringify(await tools.mcp__tiny__token({})));")
	default:
		use = call("mcp_tiny_token", texts{})
	}

	o := w.guarded("", use)
	assert.Contains(t, fmt.Sprint(o.results), "got made-up")
	assert.Contains(t, w.read(log), "started\n")
	assert.Equal(t, "clean", o.report.Verdict)
}
