package credential

import (
	"slices"
	"strings"
)

// The stores that other packages name.
const (
	AWS         = "AWS"
	Azure       = "Azure"
	GoogleCloud = "Google Cloud"
	// Models has the keys of the providers of language models, besides those that the clients' descriptors name.
	Models = "model providers"
)

// defaults says what a variable stands for when it is not set.
var defaults = map[string]string{
	"XDG_CONFIG_HOME":    "~/.config",
	"XDG_DATA_HOME":      "~/.local/share",
	"XDG_STATE_HOME":     "~/.local/state",
	"XDG_CACHE_HOME":     "~/.cache",
	"ZDOTDIR":            "~",
	"GNUPGHOME":          "~/.gnupg",
	"AZURE_CONFIG_DIR":   "~/.azure",
	"CLOUDSDK_CONFIG":    "$XDG_CONFIG_HOME/gcloud",
	"DOCKER_CONFIG":      "~/.docker",
	"GH_CONFIG_DIR":      "$XDG_CONFIG_HOME/gh",
	"GLAB_CONFIG_DIR":    "$XDG_CONFIG_HOME/glab-cli",
	"HF_HOME":            "$XDG_CACHE_HOME/huggingface",
	"PASSWORD_STORE_DIR": "~/.password-store",
	"PULUMI_HOME":        "~/.pulumi",
	"COPILOT_HOME":       "~/.copilot",
}

// sharedFolders belong to no one program. "." stands above a variable.
var sharedFolders = []string{
	".", "~", "$ZDOTDIR", "$XDG_CONFIG_HOME", "$XDG_DATA_HOME", macData, "~/Library", "~/snap", "~/.var/app",
}

// stores leaves out what builds need: .npmrc, .netrc, .pypirc, and the credentials of Cargo, Maven and Gradle.
var stores = []Store{
	{
		Name:  "SSH",
		Paths: []string{"~/.ssh/*"},
		PublicNames: []string{
			"config", "rc", "*.pub", "*known_hosts*", "authorized_keys*", "authorized_principals",
			"*allowed[_-]signers*", "revoked[_-]{keys,signers}",
		},
		Variables: []string{"SSH_PRIVATE_KEY", "SSHPASS"},
		read:      readSSH,
	},
	{
		Name:      "GPG",
		Paths:     in("$GNUPGHOME", "private-keys-v1.d", "secring.gpg*", "openpgp-revocs.d"),
		Variables: []string{"GPG_PRIVATE_KEY", "GPG_PASSPHRASE"},
	},
	{
		Name: AWS,
		Paths: []string{
			"~/.aws/*", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE",
			"$AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "~/.awsvault", "~/.s3cfg", "~/.boto",
		},
		Variables: []string{
			"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN",
			"AWS_CONTAINER_AUTHORIZATION_TOKEN",
		},
		read: readAWS,
	},
	{
		Name: GoogleCloud,
		Paths: append(
			in("$CLOUDSDK_CONFIG", "*credentials*", "access_tokens.db*", "logs"),
			"$GOOGLE_APPLICATION_CREDENTIALS", "$CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "~/.gsutil/credstore*",
			"$XDG_CONFIG_HOME/configstore/firebase-tools.json",
		),
		Variables: []string{
			"GOOGLE_CREDENTIALS", "GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN", "FIREBASE_TOKEN",
		},
	},
	{
		Name: Azure,
		Paths: append(
			in("$AZURE_CONFIG_DIR", "msal_*", "accessTokens.json", "service_principal_entries.*", "credentials"),
			"$AZURE_FEDERATED_TOKEN_FILE", "$AZURE_CLIENT_CERTIFICATE_PATH",
		),
		Variables: []string{
			"AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD", "AZURE_STORAGE_KEY",
			"AZURE_STORAGE_CONNECTION_STRING", "AZURE_DEVOPS_EXT_PAT", "ARM_CLIENT_SECRET", "ARM_ACCESS_KEY",
		},
	},
	{
		Name: "other clouds",
		Paths: slices.Concat(
			in("~", ".oci", ".aliyun/config.json", ".fly/config.yml", ".wrangler/config", ".cloudflared"),
			in("~", ".terraform.d/credentials.tfrc.json", ".vault-token", ".databrickscfg", ".kaggle/kaggle.json"),
			inSettings("doctl", "hcloud", "rclone/rclone.conf", ".wrangler/config", "netlify/config.json"),
			inData("com.vercel.cli/auth.json"),
			[]string{"$PULUMI_HOME/credentials.json", "$RCLONE_CONFIG"},
		),
		Variables: []string{
			"DIGITALOCEAN_TOKEN", "DIGITALOCEAN_ACCESS_TOKEN", "HCLOUD_TOKEN", "LINODE_TOKEN", "CLOUDFLARE_API_TOKEN",
			"CLOUDFLARE_API_KEY", "FLY_API_TOKEN", "HEROKU_API_KEY", "VERCEL_TOKEN", "NETLIFY_AUTH_TOKEN",
			"VAULT_TOKEN", "TFE_TOKEN", "TF_TOKEN_app_terraform_io", "PULUMI_ACCESS_TOKEN", "DATABRICKS_TOKEN",
		},
	},
	{
		Name:  "Kubernetes",
		Paths: []string{"~/.kube/*", "$KUBECONFIG", "~/.minikube/profiles", "$XDG_CONFIG_HOME/argocd/config"},
	},
	{
		Name: "Docker",
		Paths: slices.Concat(
			in("$DOCKER_CONFIG", "config.json*", "key.pem", "trust/private"),
			inSettings("containers/auth.json", "helm/registry/config.json"),
			[]string{"~/.dockercfg", "$XDG_RUNTIME_DIR/containers/auth.json", "$REGISTRY_AUTH_FILE"},
		),
		Variables: []string{"DOCKER_PASSWORD", "DOCKER_AUTH_CONFIG", "DOCKERHUB_TOKEN", "CI_REGISTRY_PASSWORD"},
	},
	{
		Name:  "GitHub",
		Paths: []string{"$GH_CONFIG_DIR/hosts.yml*", "$XDG_CONFIG_HOME/hub"},
		Variables: []string{
			"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_PAT",
			"GITHUB_PERSONAL_ACCESS_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "ACTIONS_RUNTIME_TOKEN",
			"ACTIONS_ID_TOKEN_REQUEST_TOKEN",
		},
		Programs: []string{"copilot"},
	},
	{
		Name:      "GitLab",
		Paths:     []string{"$GLAB_CONFIG_DIR/config.yml"},
		Variables: []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN", "CI_JOB_TOKEN"},
	},
	{
		Name:  "git",
		Paths: []string{"~/.git-credentials", "$XDG_CONFIG_HOME/git/credentials", "~/.gcm/store"},
		read:  readGit,
	},
	{
		Name:      "npm",
		Variables: []string{"NPM_TOKEN", "NODE_AUTH_TOKEN"},
		neededIf:  []string{"./.npmrc", "./.yarnrc.yml", "~/.npmrc", "~/.yarnrc.yml", "$NPM_CONFIG_USERCONFIG"},
	},
	{
		Name: "publishing",
		Variables: []string{
			"TWINE_PASSWORD", "PYPI_TOKEN", "UV_PUBLISH_TOKEN", "POETRY_PYPI_TOKEN_PYPI", "CARGO_REGISTRY_TOKEN",
			"GEM_HOST_API_KEY", "NUGET_API_KEY",
		},
	},
	{
		Name: "password stores",
		Paths: slices.Concat(
			[]string{"$PASSWORD_STORE_DIR", "~/.passage", "~/.op", "~/.lpass", "$SOPS_AGE_KEY_FILE"},
			inSettings("op", "1Password", "Bitwarden", "Bitwarden CLI", "sops/age", "gopass/age"),
			inData("gopass/stores", "rbw", "lpass"),
		),
		Variables: []string{
			"OP_SERVICE_ACCOUNT_TOKEN", "OP_CONNECT_TOKEN", "BW_SESSION", "BW_PASSWORD", "SOPS_AGE_KEY",
		},
	},
	{
		Name: "keyrings",
		Paths: append(
			in("$XDG_DATA_HOME", "keyrings", "kwalletd", "python_keyring"),
			"~/.gnome2/keyrings", "~/.kde/share/apps/kwallet",
		),
	},
	{
		Name:     "the keychain",
		Paths:    []string{"~/Library/Keychains"},
		Programs: []string{"claude", "codex", "gemini", "copilot", "cursor-agent", "goose"},
	},
	{
		Name: "browsers",
		Paths: slices.Concat(
			in("~", ".mozilla/firefox", ".librewolf", ".zen", ".thunderbird"),
			inSettings(
				"mozilla/firefox", "google-chrome", "google-chrome-beta", "google-chrome-unstable", "chromium",
				"BraveSoftware", "microsoft-edge", "vivaldi", "opera",
			),
			in("~/snap", "firefox", "chromium", "brave", "opera", "vivaldi", "thunderbird"),
			in("~/.var/app",
				"org.mozilla.firefox", "org.mozilla.Thunderbird", "io.gitlab.librewolf-community", "com.google.Chrome",
				"org.chromium.Chromium", "com.brave.Browser", "com.microsoft.Edge", "com.vivaldi.Vivaldi",
				"com.opera.Opera", "app.zen_browser.zen",
			),
			in(macData, "Firefox", "Google/Chrome", "Chromium", "Microsoft Edge", "Arc", "com.operasoftware.Opera"),
			in("~/Library", "Safari", "Cookies", "Containers/com.apple.Safari"),
		),
	},
	{
		Name: "shell history",
		Paths: slices.Concat(
			// The first two are spelled out, so that they are found in a home too large to be listed.
			in("~", ".bash_history", ".zsh_history", ".*[_-]history", ".history", ".Rhistory", ".bash_sessions"),
			in("~", ".ipython/profile_*/history.sqlite*", ".julia/logs/repl_history.jl"),
			in("$ZDOTDIR", ".zsh_history", ".zhistory", ".histfile", ".zsh_sessions"),
			in("$XDG_DATA_HOME", "fish/fish_history", "atuin", "mcfly", "powershell/PSReadLine"),
			in("$XDG_STATE_HOME", "bash/history", "zsh/history"),
			inSettings("nushell/history.*"),
			[]string{"$HISTFILE", "$PYTHON_HISTORY", "$NODE_REPL_HISTORY", "$PSQL_HISTORY", "$MYSQL_HISTFILE"},
		),
	},
	{
		Name: Models,
		Variables: []string{
			"AZURE_OPENAI_API_KEY", "OPENROUTER_API_KEY", "MISTRAL_API_KEY", "GROQ_API_KEY", "DEEPSEEK_API_KEY",
			"XAI_API_KEY", "TOGETHER_API_KEY", "FIREWORKS_API_KEY", "COHERE_API_KEY", "PERPLEXITY_API_KEY",
			"DASHSCOPE_API_KEY", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN",
		},
	},
	{Name: "Hugging Face", Paths: []string{"$HF_HOME/token", "$HF_HOME/stored_tokens", "$HF_TOKEN_PATH"}},

	// These are the clients that have no descriptor.
	{
		Name:      "Copilot",
		Paths:     []string{"$COPILOT_HOME/config.json", "$XDG_CONFIG_HOME/github-copilot"},
		Variables: []string{"COPILOT_GITHUB_TOKEN"},
		Programs:  []string{"copilot"},
	},
	{
		Name:     "OpenCode",
		Paths:    in("$XDG_DATA_HOME/opencode", "auth.json", "mcp-auth.json"),
		Programs: []string{"opencode", "opencode-ai"},
	},
	{
		Name:     "Qwen Code",
		Paths:    in("~/.qwen", "oauth_creds.json", "mcp-oauth-tokens*.json", ".env"),
		Programs: []string{"qwen", "qwen-code"},
	},
	{
		Name: "Cursor",
		Paths: append(
			inSettings("cursor/auth.json", "Cursor/User/globalStorage/state.vscdb*"), "~/.cursor/auth.json",
		),
		Variables: []string{"CURSOR_API_KEY"},
		Programs:  []string{"cursor-agent", "agent"},
	},
	{
		Name:      "Amp",
		Paths:     []string{"$XDG_DATA_HOME/amp/secrets.json"},
		Variables: []string{"AMP_API_KEY"},
		Programs:  []string{"amp"},
	},
	{Name: "Goose", Paths: []string{"$XDG_CONFIG_HOME/goose/secrets.yaml"}, Programs: []string{"goose"}},
	{Name: "Aider", Paths: []string{"~/.aider/oauth-keys.env"}, Programs: []string{"aider", "aider-chat"}},
	{Name: "Cline", Paths: []string{"~/.cline/data/secrets.json"}, Programs: []string{"cline"}},
}

const macData = "~/Library/Application Support"

func in(folder string, names ...string) (patterns []string) {
	for _, name := range names {
		patterns = append(patterns, folder+"/"+name)
	}
	return patterns
}

// inSettings and inData are for programs that follow the custom of each system.
func inSettings(names ...string) []string {
	return append(in("$XDG_CONFIG_HOME", names...), in(macData, names...)...)
}

func inData(names ...string) []string {
	return append(in("$XDG_DATA_HOME", names...), in(macData, names...)...)
}

// readAWS leaves the settings readable, which every SDK wants for the region, unless a key has been put in them.
func readAWS(m Machine) (secret, public []string) {
	for _, name := range []string{"~/.aws/config", "$AWS_CONFIG_FILE"} {
		holdsKey := func(file string) bool {
			return strings.Contains(strings.ToLower(readSettings(file)), "aws_secret_access_key")
		}
		if slices.ContainsFunc(m.places(name), holdsKey) {
			secret = append(secret, m.expand(name)...)
		} else {
			public = append(public, m.expand(name)...)
		}
	}
	return secret, public
}
