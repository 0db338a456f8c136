package gemini

import (
	"regexp"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/credential"
)

var keys = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}

// choosesCloud finds, in settings or in a .env, the ways to log in that take the cloud's own credentials.
var choosesCloud = regexp.MustCompile(
	`(?m)"(selected|enforced)(Auth)?Type"\s*:\s*"(vertex-ai|compute-default-credentials)"|` +
		`^\s*(export\s+)?GOOGLE_GENAI_USE_VERTEXAI\s*=\s*["']?true`)

// Needs implements client.Needy.
func (c controls) Needs(launch client.Launch) (needs client.Needs) {
	user := Client.State(launch).Folder
	variables := within(user, ".env")
	usesCloud := client.IsOn(launch.Getenv("GOOGLE_GENAI_USE_VERTEXAI"))
	for _, file := range []string{variables, within(user, "settings.json"), within(c.system, "settings.json")} {
		content, _ := launch.ReadFile(file) // Most have none.
		usesCloud = usesCloud || choosesCloud.Match(content)
	}
	if usesCloud {
		needs.Stores = []string{credential.GoogleCloud}
	}
	if variables != "" {
		needs.Logins = []string{variables}
	}
	return needs
}
