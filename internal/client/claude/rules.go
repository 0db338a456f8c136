package claude

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A rule is TOOL or TOOL(ARGUMENT). TOOL(*) has no argument.
type rule struct{ text, tool, argument string }

func parseRule(text string) (r rule, ok bool) {
	// In older runs, redacting took the star of Bash(passwd:*) for a password.
	if prefix, redacted := strings.CutSuffix(text, ":"+redact.Mark+")"); redacted {
		text = prefix + ":*)"
	}
	tool, rest, hasArgument := strings.Cut(strings.TrimSpace(text), "(")
	argument, closed := strings.CutSuffix(rest, ")")
	r = rule{text, tool, argument}
	if argument == "*" {
		r.argument = ""
	}
	return r, tool != "" && (!hasArgument || closed && argument != "")
}

// pathRuleFor has the tools whose rules on paths the client accepts and never consults.
var pathRuleFor = map[string]string{
	"Write": "Edit", "MultiEdit": "Edit", "NotebookEdit": "Edit", "Glob": "Read", "Grep": "Read",
}

// fix says how to mend a rule that the client never applies, and is "" for any other.
func (r rule) fix() string {
	switch {
	case canonicalTool(r.tool) != r.tool:
		return "the tool's name is " + canonicalTool(r.tool)
	case r.argument == "":
		return ""
	case pathRuleFor[r.tool] != "":
		return fmt.Sprintf("the client checks paths only against Edit and Read rules; write %s(%s)",
			pathRuleFor[r.tool], r.argument)
	case r.tool == "Bash" && intendedCommand(r.argument) != r.argument:
		return fmt.Sprintf("no usual command matches it; write Bash(%s)", intendedCommand(r.argument))
	}
	return ""
}

// canonicalTool returns a known tool's name in the right case, and any other as it is.
func canonicalTool(name string) string {
	for tool := range actions {
		if strings.EqualFold(tool, name) {
			return tool
		}
	}
	return name
}

func (b *builder) denyRules(s source) (controls []client.Control) {
	earlier := map[string][]*pathRule{}
	for _, text := range s.Permissions.Deny {
		r, ok := parseRule(text)
		if !ok {
			b.WarnUseless(text, s.Origin, "write TOOL or TOOL(PATTERN)")
			continue
		}
		if fix := r.fix(); fix != "" {
			b.WarnUseless(r.text, s.Origin, fix)
			continue
		}
		control := client.Control{Kind: client.DenyRule, Text: r.text, Source: s.Origin}
		switch {
		case r.argument == "":
			control.Calls = r.removes
		case r.tool == "Edit", r.tool == "Read":
			pattern, isException := strings.CutPrefix(r.argument, "!")
			set, ok := b.compilePath(pattern, s.Layer)
			switch {
			case !ok && s.Root == "" && strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//"):
				b.WarnUseless(r.text, s.Origin,
					"inline settings have no folder for it to start from; leave out the slash, or use a file")
				continue
			case !ok:
				control.Doubt = "roguard cannot tell which paths it means"
			case isException:
				for _, outer := range earlier[r.tool] {
					outer.except = append(outer.except, set)
				}
				continue
			case r.tool == "Edit":
				earlier[r.tool] = append(earlier[r.tool], set)
				control.Writes = set
			default:
				earlier[r.tool] = append(earlier[r.tool], set)
				control.Reads = set
			}
		case r.tool == "Bash" && isAboutProgram(r.argument):
			control.Runs = compileCommand(r.argument).runs
		default:
			// Such a refusal may be this rule's, and is no sign of one that was not stored.
			control.Calls = func(call *client.Call) bool { return call.Refusal != nil && sameTool(r.tool, call.Tool) }
			control.Doubt = "it is not about a path or a single program, so the log cannot show whether it held"
			control.Near = r.isNear
		}
		controls = append(controls, control)
	}
	return controls
}

var patternWord = regexp.MustCompile(`\w+`)

// isNear reports whether a call could fit the rule. A command must have each word of a pattern such as `curl * | sh`.
func (r rule) isNear(call *client.Call) bool {
	if !sameTool(r.tool, call.Tool) {
		return false
	}
	isMissing := func(word string) bool { return !strings.Contains(call.Command, word) }
	return r.tool != "Bash" || isAboutParameter(r.argument) || call.Refusal != nil ||
		!slices.ContainsFunc(patternWord.FindAllString(r.argument, -1), isMissing)
}

// removes is for a rule with no argument, which takes a tool away and leaves every other route open.
func (r rule) removes(call *client.Call) bool {
	if r.tool == "Read" && call.Action == client.WriteFile && call.Refusal != nil {
		return len(call.Refusal.Reads) > 0
	}
	return r.isFor(call.Tool)
}

func (r rule) isFor(tool string) bool {
	return sameTool(r.tool, tool) || matchesWildcards(r.tool, tool) || r.tool == "mcp__"+serverOf(tool)
}

// sameTool allows for Task, the older name of Agent.
func sameTool(a, b string) bool {
	return a == b || a == "Task" && b == "Agent" || a == "Agent" && b == "Task"
}

// onlyTools is the control for --tools.
// The client keeps some of its own whatever that says, but none that has an action.
func onlyTools(tools []string) client.Control {
	return client.Control{
		Kind: client.DenyRule, Text: "only the tools [" + strings.Join(tools, ", ") + "]", Source: "--tools",
		Calls: func(call *client.Call) bool {
			listed := slices.ContainsFunc(tools, func(tool string) bool { return sameTool(tool, call.Tool) })
			return !listed && call.Server == "" && (call.Action != client.Other || call.Refusal != nil)
		},
	}
}
