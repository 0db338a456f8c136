package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Dialect implements client.Hooks.
func (hooks) Dialect() client.Dialect {
	return client.Dialect{
		Start: "SessionStart", AfterCall: []string{"PostToolUse", "PostToolUseFailure"}, Stop: "Stop",
		TimeoutUnit: time.Second, File: ".claude/settings.json",
	}
}

const (
	settingsFlag = "--settings"
	// The client overrides a Stop hook after this many objections in a row.
	blockCapVariable, usualBlockCap = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", 8
)

// Wire implements client.Hooks. Only the last --settings counts, so the hook goes into a copy of the user's.
func (h hooks) Wire(launch client.Launch, hook client.OwnHook) (w client.Wiring) {
	asItIs := newBuilder(Client.Snapshot(launch).Files)
	launch.Wired = true
	w.Obstacle = newBuilder(Client.Snapshot(launch).Files).whyNoHooks(source{})
	if w.Obstacle != "" {
		return w
	}
	if why := asItIs.whyNoHooks(source{}); why != "" {
		w.Note = why + "; that is overridden, so all hooks run; --no-hooks leaves it in force"
	}
	settings, fromFile, err := flagSettings(launch)
	// The same hook under another command would run twice.
	if err == nil {
		err = h.Dialect().AddHook(&settings, hook, asItIs.ownHookEvents()...)
	}
	if err != nil {
		return client.Wiring{Obstacle: fmt.Sprintf("nothing can be added to its %s: %v", settingsFlag, err)}
	}
	settings.Set("disableAllHooks", client.Encode(false))
	value := string(settings.JSON())
	if fromFile { // it may hold secrets, and arguments are there for all to see
		w.File = []byte(value)
		value = hook.File
	}
	at := Client.At(launch.Argv) + 1
	w.Argv = slices.Concat(launch.Argv[:at], []string{settingsFlag, value}, withoutFlag(launch.Argv[at:], settingsFlag))
	given, err := strconv.Atoi(launch.Getenv(blockCapVariable))
	if hook.Turns > usualBlockCap && err != nil || err == nil && given > 0 && given < hook.Turns {
		w.Env = []string{fmt.Sprintf("%s=%d", blockCapVariable, hook.Turns)}
	}
	return w
}

func (b *builder) ownHookEvents() (events []string) {
	for _, s := range b.loaded {
		for _, entry := range s.Hooks.Entries() {
			if client.IsOwnHook(entry.Command) {
				events = append(events, entry.Event)
			}
		}
	}
	return events
}

func withoutFlag(args []string, name string) (rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(rest, args[i:]...)
		case arg == name && i+1 < len(args):
			i++
		case !strings.HasPrefix(arg, name+"="):
			rest = append(rest, arg)
		}
	}
	return rest
}

// flagSettings returns the user's, in a form that means the same wherever it is put.
func flagSettings(launch client.Launch) (settings client.Object, fromFile bool, err error) {
	value, given := launch.LastFlag(settingsFlag)
	if !given || isInline(value) {
		settings, err = client.ParseObject([]byte(value))
		return settings, false, err
	}
	file := paths.Absolute(launch.Dir, value)
	content, err := launch.ReadFile(file)
	if err == nil {
		settings, err = client.ParseObject(content)
	}
	anchorPaths(&settings, filepath.Dir(file))
	return settings, true, err
}

// anchorPaths spells out the paths that start from the folder of their file.
func anchorPaths(settings *client.Object, root string) {
	for _, list := range []string{"allow", "ask", "deny"} {
		settings.MapTexts([]string{"permissions", list}, func(text string) string {
			r, ok := parseRule(text)
			takesPath := r.tool == "Edit" || r.tool == "Read" || pathRuleFor[r.tool] != ""
			if !ok || !takesPath || !strings.HasPrefix(r.argument, "/") || strings.HasPrefix(r.argument, "//") {
				return text
			}
			return r.tool + "(/" + strings.TrimSuffix(literalGlob.Replace(root), "/") + r.argument + ")"
		})
	}
	for _, list := range []string{"allowRead", "allowWrite", "denyRead", "denyWrite"} {
		settings.MapTexts([]string{"sandbox", "filesystem", list}, func(name string) string {
			if strings.HasPrefix(name, "~") || filepath.IsAbs(name) {
				return name
			}
			return filepath.Join(root, name)
		})
	}
}

var literalGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
