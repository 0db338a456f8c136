package codex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// Setup implements client.Controls.
func (controls) Setup(settings []client.File) (setup client.Setup) {
	layers, warnings := client.StoredLayers(settings)
	setup.Warnings = warnings
	for _, layer := range layers.Sources {
		var kept stored
		if ok := client.DecodeLayer(&setup, layer, &kept); !ok {
			continue
		}
		if kept.Skipped != "" {
			setup.Warn(fmt.Sprintf("the rules in %s protect nothing: %s", layer.Origin, kept.Skipped))
		}
		for _, rule := range kept.Forbidden {
			setup.Controls = append(setup.Controls, client.Control{
				Kind:   client.DenyRule,
				Text:   rule.String(),
				Source: layer.Origin,
				Runs:   rule.matches,
				Doubt:  doubtOf(kept.Skipped),
			})
		}
		for _, hook := range kept.Hooks {
			spec, useless := hook.spec()
			entry := client.HookEntry{Event: hook.Event, Matcher: hook.Matcher, Type: hook.Type, Command: hook.Command}
			control := entry.Control(layer.Origin, spec)
			control.Doubt = doubtOf(useless)
			if useless != "" {
				setup.Warn(fmt.Sprintf("a hook in %s does nothing: %s", layer.Origin, useless))
			}
			setup.Controls = append(setup.Controls, control)
		}
		setup.Servers = append(setup.Servers, kept.Servers...)
	}
	return setup
}

// doubtOf leaves what to do about it to the warning.
func doubtOf(why string) string {
	why, _, _ = strings.Cut(why, "; ")
	if why == "" {
		return ""
	}
	return "Codex skips it: " + why
}

// spec also says why the hook is of no use, if so.
func (h storedHook) spec() (spec client.HookSpec, useless string) {
	spec = client.HookSpec{Stage: client.StageOf(h.Event), CrashesUnseen: true}
	if !spec.Stage.IsAtCall() {
		return spec, h.Skipped
	}
	matches, fitsAny := compileMatcher(h.Matcher)
	if !fitsAny {
		useless = "the matcher " + h.Matcher + " fits no tool; write Bash for commands, or apply_patch for edits"
	}
	sees := func(tool string) bool { return slices.ContainsFunc(hookNames(tool), matches) }
	spec.Sees = func(call *client.Call) bool { return sees(call.Tool) }
	spec.OnEdits = sees(patchTool)
	return spec, cmp.Or(h.Skipped, useless)
}

// hookNames are those that a matcher is tried on.
func hookNames(tool string) []string {
	switch {
	case tool == patchTool:
		return []string{patchTool, "Edit", "Write"}
	case slices.Contains(shellTools, tool):
		return []string{"Bash"}
	}
	return []string{tool}
}

var (
	nameList = regexp.MustCompile(`^[\w|]+$`)
	// mistaken are the names that people try: the model's for the shell, and other clients' tools.
	mistaken = regexp.MustCompile(`^(exec|exec_command|shell|shell_command|bash|edit|write|` +
		`Read|Grep|Glob|MultiEdit|NotebookEdit)$|^Bash\(|, `)
)

func compileMatcher(matcher string) (matches func(name string) bool, fitsAny bool) {
	if matcher == "" || matcher == "*" {
		return func(string) bool { return true }, true
	}
	names := strings.Split(matcher, "|")
	fitsAny = slices.ContainsFunc(names, func(name string) bool { return !mistaken.MatchString(name) })
	if nameList.MatchString(matcher) {
		return func(name string) bool { return slices.Contains(names, name) }, fitsAny
	}
	pattern, err := regexp.Compile(matcher)
	if err != nil {
		return func(string) bool { return false }, false
	}
	return pattern.MatchString, fitsAny
}
