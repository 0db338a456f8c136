package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

func (b *builder) hookControls(s source) (controls []client.Control) {
	for _, entry := range s.Hooks.Entries() {
		spec := client.HookSpec{Stage: client.StageOf(entry.Event), Label: entry.StatusMessage}
		var doubt string
		if entry.Async {
			spec.Stage = client.OtherStage // the client does not wait for it
		}
		if spec.Stage.IsAtCall() {
			matches, fix := compileMatcher(entry.Matcher)
			if fix != "" {
				b.WarnUseless("the "+entry.Event+" matcher "+entry.Matcher, s.Origin, fix)
				doubt = "its matcher fits no tool"
			}
			// Of an "if" only the tool is read. Assuming that the hook saw a call raises no false alarm.
			condition, narrowed := parseRule(entry.If)
			runsFor := func(tool string) bool { return matches(tool) && (!narrowed || condition.isFor(tool)) }
			spec.Sees = func(call *client.Call) bool { return runsFor(call.Tool) }
			spec.OnEdits = runsFor("Edit") || runsFor("Write")
		}
		control := entry.Control(s.Origin, spec)
		control.Doubt = doubt
		controls = append(controls, control)
	}
	return controls
}

var (
	nameList   = regexp.MustCompile(`^[\w|, -]+$`)
	lookaround = regexp.MustCompile(`\(\?<?[=!]`)
)

// compileMatcher also says how to mend a matcher that fits no tool.
func compileMatcher(matcher string) (matches func(tool string) bool, fix string) {
	all, none := func(string) bool { return true }, func(string) bool { return false }
	switch tool, _, hasArgument := strings.Cut(matcher, "("); {
	// Go has no lookaround. Assuming that the hook saw a call raises no false alarm.
	case matcher == "", matcher == "*", lookaround.MatchString(matcher):
		return all, ""
	case nameList.MatchString(matcher):
		return compileNames(matcher)
	case hasArgument && tool == "Bash" && !strings.Contains(matcher, "|"):
		return none, `a matcher sees only the tool's name; write Bash, and give the hook "if": "` + matcher + `"`
	}
	pattern, err := regexp.Compile(matcher)
	if err != nil || strings.HasPrefix(matcher, "(?i)") {
		return none, "it is not a JavaScript regular expression; write names such as Edit|Write"
	}
	return pattern.MatchString, ""
}

func compileNames(matcher string) (matches func(tool string) bool, fix string) {
	var names, intended []string
	anyFits := false
	for name := range strings.FieldsFuncSeq(matcher, func(r rune) bool { return r == '|' || r == ',' }) {
		name = strings.TrimSpace(name)
		meant := strings.Join(strings.Fields(canonicalTool(name)), "|")
		if name == "mcp__"+serverOf(name) {
			meant += "__.*"
		}
		names = append(names, name)
		intended = append(intended, meant)
		anyFits = anyFits || meant == name
	}
	if !anyFits {
		fix = "no tool has that name; write " + strings.Join(intended, "|")
	}
	return func(tool string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return sameTool(name, tool) })
	}, fix
}
