package gemini

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

var stages = map[string]client.Stage{
	"BeforeTool": client.BeforeCall, "AfterTool": client.AfterCall, "AfterAgent": client.AtStop,
}

// foreignEvents are other clients' names for those. This one skips them.
var foreignEvents = map[string]string{"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}

func (b *builder) addHooks() {
	off := b.sources.turnsOff(func(s settings) *bool { return s.HooksConfig.Enabled })
	for _, s := range b.sources {
		for _, entry := range client.HookTable(s.Hooks).Entries() {
			spec, fix := specOf(entry.Event, strings.TrimSpace(entry.Matcher))
			if off != "" {
				fix = off + " turns hooks off; remove hooksConfig.enabled"
			} else if b.isDisabled(cmp.Or(entry.Name, entry.Command)) {
				fix = "it is disabled; take it out of hooksConfig.disabled"
			}
			b.addHook(entry.Control(s.origin, spec), fix)
		}
	}
}

func (b *builder) addHook(control client.Control, fix string) {
	switch stage := control.Hook.Stage; {
	case stage == client.OtherStage:
	case fix != "":
		control.Doubt = "the client never runs it"
		b.WarnUseless("the hook "+control.Text, control.Source, fix)
	case stage == client.AtStop && !b.flags.Unattended:
		control.Doubt = "the transcript does not tell its objections from a user's messages"
	}
	// The client runs a hook once, however many files have it.
	isSame := func(c client.Control) bool { return c.Text == control.Text && c.Doubt == control.Doubt }
	if !slices.ContainsFunc(b.Controls, isSame) {
		b.Controls = append(b.Controls, control)
	}
}

func (b *builder) isDisabled(name string) bool {
	return slices.ContainsFunc(b.sources, func(s source) bool { return slices.Contains(s.HooksConfig.Disabled, name) })
}

// specOf also says how to mend a hook that never runs.
func specOf(event, matcher string) (spec client.HookSpec, fix string) {
	stage := cmp.Or(stages[event], stages[foreignEvents[event]], client.OtherStage)
	spec = client.HookSpec{Stage: stage, CrashesUnseen: true}
	if meant := foreignEvents[event]; meant != "" {
		return spec, "there is no such event; write " + meant
	}
	if !spec.Stage.IsAtCall() {
		return spec, ""
	}
	pattern, err := regexp.Compile(matcher)
	if err != nil {
		// That is "*", or JavaScript's lookaround. Assuming that the hook saw a call raises no false alarm.
		spec.OnEdits = true
		return spec, ""
	}
	spec.Sees = func(call *client.Call) bool { return pattern.MatchString(call.Tool) }
	spec.OnEdits = pattern.MatchString(writeTool) || pattern.MatchString(editTool)
	if slices.ContainsFunc(builtIn, pattern.MatchString) {
		return spec, ""
	}
	var meant []string
	for name := range strings.SplitSeq(matcher, "|") {
		meant = append(meant, meantTool(name))
	}
	if slices.Contains(meant, "") {
		return spec, "" // it may be for an MCP tool
	}
	return spec, "its matcher fits no tool; write " + strings.Join(meant, "|")
}
