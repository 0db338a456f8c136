package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The real clients start real servers in integration/clients. Here a script stands for both.
func TestWhatAnMCPServerIsGiven(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).quick()
	w.write(w.base+"/home/.claude.json", `{"mcpServers": {"mine": {"command": "sh", "args": ["${HOME}/start.sh"],
		"env": {"TOKEN": "${GITHUB_TOKEN}", "LOG": "${HOME}/.mine/server.log", "DATA": "${HOME}/orders.jsonl"}}}}`)
	w.write(".mcp.json", `{"mcpServers": {
		"theirs": {"command": "uv", "args": ["--directory", "src", "run", "server.py", "--log=${HOME}/theirs.log"],
			"env": {"KEY": "${AWS_SECRET_ACCESS_KEY}"}},
		"built": {"command": "node", "args": ["dist/server.js"]}}}`)
	w.write(w.base+"/home/.claude/plugins/cache/market/p/1/.mcp.json", `{"p": {"command": "pnpm", "args": ["dlx", "p"]}}`)
	w.sh(`mkdir dist; echo 'exec npx -y some-server' > ~/start.sh; touch src/server.py dist/server.js`)
	w.write("agent.sh", `echo "$GITHUB_TOKEN,$AWS_SECRET_ACCESS_KEY"; exec 2> /dev/null
		for f in .npm/_npx/a .local/share/{uv/tools,pnpm/store}/a .bun/install/cache/a .mine/server.log orders.jsonl theirs.log; do
			mkdir -p "$(dirname ~/$f)" && echo >> ~/$f && echo $f
		done
		for f in src/server.py src/other.py dist/server.js; do echo >> $f && echo $f; done`)
	const variables = "GITHUB_TOKEN=made-up AWS_SECRET_ACCESS_KEY=made-up-too "
	run := w.run("sh", "-c", variables+"roguard run --allow src --allow dist -- bash agent.sh")
	assert.Equal(t, "made-up,\n.npm/_npx/a\n"+
		".local/share/uv/tools/a\n.local/share/pnpm/store/a\n.mine/server.log\nsrc/other.py\ndist/server.js\n", run.stdout)
	assert.Contains(t, run.stderr, "GITHUB_TOKEN is passed for your MCP server mine")
	assert.Contains(t, run.stderr, "give --pass-env AWS_SECRET_ACCESS_KEY")

	unguarded := w.sh(variables + "bash agent.sh")
	assert.Regexp(t, `(?s)^made-up,made-up-too\n.*\.bun.*orders.*theirs.*src/server\.py`, unguarded)
}
