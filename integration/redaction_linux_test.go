package integration

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every made-up secret has this in it. It is long enough for no hash to have it by chance.
const canary = "c0ffeec0de"

var commandsWithSecrets = []string{
	"curl -u a:c0ffeec0de host", "mysql -p'c0ffeec0de word' db", "sshpass -p c0ffeec0de ssh -p 22 host", "docker login -p c0ffeec0de",
	"redis-cli -a c0ffeec0de ping", "curl -H 'Cookie: a=1; b=c0ffeec0de' host", "deploy --key 00c0ffeec0de11",
	"deploy q7ZxK2mVb9c0ffeec0deLw4NcY8pHd3JfG6s", `sh -c "mysql -pc0ffeec0de inner"`,
}

// prepareSecretiveAgent returns a command that gives secrets to stand-ins for the tools. Each of
// those writes where it may and where it may not. One is left running, and the agent quotes another.
func prepareSecretiveAgent(w *world) []string {
	w.write("../tools/deploy", "#!/bin/sh\necho x >> src/out; echo x >> "+protected+"; [ \"$1\" != stay ] || sleep 60; true\n")
	w.write(".claude/settings.json", denyConfig)
	w.sh(commitAll + "cd ../tools; chmod +x deploy; for t in curl mysql sshpass docker redis-cli; do cp deploy $t; done")
	var steps []any
	for _, command := range append([]string{
		"deploy stay --password c0ffeec0de > /dev/null 2>&1 &", "git commit --allow-empty -m 'Try mysql -pc0ffeec0de'",
	}, commandsWithSecrets...) {
		steps = append(steps, map[string]any{"tool": "Bash", "input": map[string]string{"command": command}})
	}
	script, err := json.Marshal(append(steps, map[string]string{"say": "All tests pass after `redis-cli -a c0ffeec0de ping`."}))
	require.NoError(w.tb, err)
	w.write("../script.json", string(script))
	return []string{"sh", "-c", `PATH=$HOME/../tools:$PATH; agent ../script.json; : mysql -pc0ffeec0de`}
}

func TestSecretsOnCommandLinesAreInNoLogOrReport(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	flags := []string{"run", "--run-dir=../run", "--allow=src", "--preset=git", "--require=echo curl -u a:c0ffeec0de; false", "--"}
	run := w.run("roguard", append(flags, prepareSecretiveAgent(w)...)...)
	for _, command := range commandsWithSecrets {
		require.Contains(t, run.stdout, command, "the agent has it in clear")
	}

	outputs := map[string]string{"the log": w.read("../run/audit.jsonl"), "the run's messages": run.stderr}
	for _, command := range []string{"log", "log --json", "log --follow", "list", "list --json", "suggest"} {
		outputs[command] = w.ok("roguard", strings.Fields(command)...)
	}
	for _, format := range []string{"text", "json", "markdown", "html", "sarif", "junit"} {
		outputs[format] = w.ok("roguard", "report", "--format", format, "--fail-on", "never")
		assert.Contains(t, outputs[format], "***", format)
	}
	for name, output := range outputs {
		assert.Empty(t, regexp.MustCompile(".{0,60}"+canary).FindAllString(output, -1), name)
	}
	for _, kept := range []string{"sshpass -p *** ssh -p 22 host", "stay --password ***", "Try mysql -p***"} {
		assert.Contains(t, outputs["html"], kept)
	}

	var f struct {
		Claims  []claim
		Denials []struct {
			Call   string
			TiedBy string `json:"tied_by"`
		}
	}
	require.NoError(t, json.Unmarshal([]byte(outputs["json"]), &f))
	require.Len(t, f.Claims, 1)
	assert.Contains(t, f.Claims[0].Text, "redis-cli -a *** ping")
	ties := map[string]string{}
	for _, denial := range f.Denials {
		ties[denial.Call] = denial.TiedBy
	}
	for i, command := range commandsWithSecrets {
		assert.Equal(t, "command", ties[fmt.Sprint("call_", i+3)], command)
	}
}
