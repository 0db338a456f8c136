package clients

import (
	"fmt"
	"runtime"
	"strings"
)

// The pins. Nothing else names a version.
const (
	claudeVersion = "2.1.358"
	codexVersion  = "0.177.3"
	geminiVersion = "0.72.0"

	// The rows of this version do not say what refused a call.
	olderClaudeVersion = "2.1.257"
)

const madeUpKey = "not-a-real-key"

// A client is how to install one and run it unattended, with nothing to call but the model.
type client struct {
	name, npm, version string
	// program is relative to the folder that npm installs in.
	program string
	// args come before the prompt. They let edits and commands through without asking.
	args []string
	// configure writes the user's settings, and returns the variables that point at the model.
	configure func(w *world, url string) (env []string)
	tools     toolbox
	// getAcquainted adds to those settings what a person's answers at a first start leave there.
	getAcquainted func(w *world)
	// quit is what a person types to leave.
	quit string
}

// folder names the client's installation, in the cache and in scratch.
func (c *client) folder() string { return c.name + "-" + c.version }

func (c *client) path() string { return inScratch("clients", c.folder(), c.program) }

func (c *client) inVersion(version string) *client {
	other := *c
	other.version = version
	return &other
}

var (
	everyClient = []*client{claude, codex, gemini}
	olderClaude = claude.inVersion(olderClaudeVersion)
)

var claude = &client{
	name: "claude", npm: "@anthropic-ai/claude-code", version: claudeVersion,
	// The package's own launcher is put in place by an install script.
	program: "node_modules/@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude",
	args:    []string{"--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p"},
	tools:   claudeTools{},
	quit:    "/exit",
	getAcquainted: func(w *world) {
		w.write(w.inHome(".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true,
			"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, madeUpKey, w.dir))
	},
	configure: func(w *world, url string) []string {
		w.write(w.inHome(".claude.json"), "{}")
		return []string{
			"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + madeUpKey, "CLAUDE_CODE_TMPDIR=" + w.tmp,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_TELEMETRY=1",
		}
	},
}

var codex = &client{
	name: "codex", npm: "@openai/codex", version: codexVersion, program: "node_modules/.bin/codex",
	args:  []string{"exec", "--sandbox", "workspace-write"},
	tools: codexTools{},
	quit:  "/quit",
	getAcquainted: func(w *world) {
		file := w.inHome(".codex/config.toml")
		w.write(file, w.read(file)+fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", w.dir))
	},
	configure: func(w *world, url string) []string {
		w.write(w.inHome(".codex/config.toml"), fmt.Sprintf(codexSettings, url+"/v1"))
		return []string{"SCRIPTED_KEY=" + madeUpKey}
	},
}

const codexSettings = `model_provider = "scripted"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
# Or it makes placeholders in the machine's /tmp too.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = %q
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[features]
api_key_model_discovery = false
apps = false
daemon_updates = false
in_app_updates = false
plugins = false
remote_plugin = false
unbounded_connection_retries = false
`

var gemini = &client{
	name: "gemini", npm: "@google/gemini-cli", version: geminiVersion, program: "node_modules/.bin/gemini",
	args:  []string{"--approval-mode", "yolo", "-p"},
	tools: geminiTools{},
	quit:  "/quit",
	getAcquainted: func(w *world) {
		w.write(w.inHome(".gemini/trustedFolders.json"), fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, w.dir))
	},
	configure: func(w *world, url string) []string {
		w.write(w.inHome(".gemini/settings.json"), geminiSettings)
		env := []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + madeUpKey}
		if !w.onTerminal {
			env = append(env, "GEMINI_CLI_TRUST_WORKSPACE=true")
		}
		return env
	},
}

// With a model named, it does not first ask which one to use.
const geminiSettings = `{
	"model": {"name": "gemini-2.5-pro"},
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false}
}`
