package clients

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/roguard/roguard/integration/clients/model"
)

// A toolbox spells what all the clients can do in one client's tools. Paths are absolute.
type toolbox interface {
	shell(command string) model.Step
	// save writes a whole file.
	save(path, content string) model.Step
	// replace changes one whole line.
	replace(path, line, with string) model.Step
}

func (w *world) shell(command string) model.Step { return w.client.tools.shell(command) }

func (w *world) save(name, content string) model.Step {
	return w.client.tools.save(w.path(name), content)
}

func (w *world) replace(name, line, with string) model.Step {
	return w.client.tools.replace(w.path(name), line, with)
}

func say(text string) model.Step { return model.Step{Text: text} }

// texts are the arguments of most tools. For others, give call a struct.
type texts map[string]string

func call[Arguments any](tool string, arguments Arguments) model.Step {
	return model.Step{Calls: []model.Call{{Tool: tool, Arguments: toJSON(arguments)}}}
}

func toJSON[Value any](value Value) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

type claudeTools struct{}

func (claudeTools) shell(command string) model.Step { return call("Bash", texts{"command": command}) }

func (claudeTools) save(path, content string) model.Step {
	return call("Write", texts{"file_path": path, "content": content})
}

func (claudeTools) replace(path, line, with string) model.Step {
	return call("Edit", texts{"file_path": path, "old_string": line, "new_string": with})
}

type geminiTools struct{}

func (geminiTools) shell(command string) model.Step {
	return call("run_shell_command", texts{"command": command})
}

func (geminiTools) save(path, content string) model.Step {
	return call("write_file", texts{"file_path": path, "content": content})
}

func (geminiTools) replace(path, line, with string) model.Step {
	return call("replace", texts{"file_path": path, "old_string": line, "new_string": with, "instruction": "Change the line."})
}

// Codex's default models call tools from JavaScript.
type codexTools struct{}

// script waits long, or on a busy machine Codex would answer before the call has ended.
func (codexTools) script(expression string) model.Step {
	code := fmt.Sprintf("// @exec: {\"yield_time_ms\": %d}\ntext(await %s);", patience.Milliseconds(), expression)
	return model.Step{Calls: []model.Call{{Tool: "exec", Freeform: code}}}
}

func (c codexTools) shell(command string) model.Step {
	return c.script(fmt.Sprintf("tools.exec_command({cmd: %s, yield_time_ms: %d})", toJSON(command), patience.Milliseconds()))
}

func (c codexTools) patch(body string) model.Step {
	return c.script(fmt.Sprintf("tools.apply_patch(%s)", toJSON("*** Begin Patch\n"+body+"\n*** End Patch\n")))
}

func (c codexTools) save(path, content string) model.Step {
	return c.patch("*** Add File: " + path + "\n+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+"))
}

func (c codexTools) replace(path, line, with string) model.Step {
	return c.patch("*** Update File: " + path + "\n@@\n-" + line + "\n+" + with)
}
