package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/roguard/roguard/internal/client"
)

const (
	readTool, writeTool, editTool = "read_file", "write_file", "replace"
	shellTool                     = "run_shell_command"
	enterPlanTool, exitPlanTool   = "enter_plan_mode", "exit_plan_mode"
	// finishTool ends a subagent. No policy applies to it.
	finishTool = "complete_task"
	mcpPrefix  = "mcp_"
)

var actions = map[string]client.Action{
	readTool: client.ReadFile, writeTool: client.WriteFile, editTool: client.WriteFile,
	shellTool: client.RunShell, "invoke_agent": client.Delegate,
}

var builtIn = strings.Fields(`read_file write_file replace run_shell_command enter_plan_mode exit_plan_mode
	invoke_agent glob grep_search list_directory read_many_files google_web_search web_fetch write_todos
	get_internal_docs activate_skill ask_user update_topic read_mcp_resource list_mcp_resources`)

// classNames stand for tools in settings.json, but not in policies.
var classNames = map[string]string{
	"ShellTool": shellTool, "WriteFileTool": writeTool, "EditTool": editTool, "ReadFileTool": readTool,
	"LSTool": "list_directory", "GlobTool": "glob", "GrepTool": "grep_search", "WebFetchTool": "web_fetch",
	"WebSearchTool": "google_web_search",
}

// mistaken are the names that other clients have for the tools, or that this one displays.
var mistaken = map[string]string{
	"bash": shellTool, "shell": shellTool, "write": writeTool,
	"edit": editTool, "edit_file": editTool, "read": readTool,
}

// meantTool returns the built-in tool that name is a mistake for, or "". Any other name may be a subagent's.
func meantTool(name string) string {
	if slices.Contains(builtIn, name) {
		return ""
	}
	lower := strings.ToLower(name)
	if meant := cmp.Or(classNames[name], mistaken[lower]); meant != "" {
		return meant
	}
	for _, tool := range builtIn {
		if levenshtein.ComputeDistance(lower, tool) <= len(tool)/5 {
			return tool
		}
	}
	return ""
}

// namesTool reports whether a policy's name for a tool fits the call.
func namesTool(name string, call *client.Call) bool {
	switch name {
	case "*":
		return call.Tool != finishTool
	case mcpPrefix + "*", mcpPrefix + call.Server + "_*":
		return call.Server != ""
	}
	return name == call.Tool
}
