package claude

import "github.com/roguard/roguard/internal/client"

// helpers are the settings, other than hooks, that name a command for the client to run.
type helpers struct {
	StatusLine          client.Command `json:"statusLine"`
	SubagentStatusLine  client.Command `json:"subagentStatusLine"`
	FileSuggestion      client.Command `json:"fileSuggestion"`
	APIKeyHelper        string         `json:"apiKeyHelper"`
	AWSAuthRefresh      string         `json:"awsAuthRefresh"`
	AWSCredentialExport string         `json:"awsCredentialExport"`
	GCPAuthRefresh      string         `json:"gcpAuthRefresh"`
	OTelHeadersHelper   string         `json:"otelHeadersHelper"`
	ProxyAuthHelper     string         `json:"proxyAuthHelper"`
}

func helperCommands(layers []client.Layer) (commands []string) {
	for _, layer := range layers {
		var h helpers
		_ = client.Decode(layer.Content, &h) // Setup warns of a file that cannot be read
		commands = append(commands,
			h.StatusLine.Command, h.SubagentStatusLine.Command, h.FileSuggestion.Command, h.APIKeyHelper,
			h.AWSAuthRefresh, h.AWSCredentialExport, h.GCPAuthRefresh, h.OTelHeadersHelper, h.ProxyAuthHelper)
	}
	return commands
}
