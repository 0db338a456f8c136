package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/glob"
	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/secret"
)

// Controls implements harness.Harness.
func (Harness) Controls(files []harness.File) (controls []harness.Control, warnings []string) {
	stored := map[string][]byte{}
	for _, file := range files {
		stored[file.Name] = file.Content
	}
	var ix index
	if err := json.Unmarshal(stored[indexName], &ix); err != nil && len(files) > 0 {
		return nil, []string{"the stored Claude Code settings cannot be read, so their controls are unknown"}
	}
	for _, src := range ix.Sources {
		parsed, err := parseSettings(stored[src.File])
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s could not be read, so its controls are unknown: %s", src.Origin, cmp.Or(src.Error, err.Error())))
			continue
		}
		controls = slices.Concat(controls, denyRulesOf(parsed, src, ix), hooksOf(parsed, src))
	}
	return controls, warnings
}

func hooksOf(s settings, src source) (hooks []harness.Control) {
	for _, event := range slices.Sorted(maps.Keys(s.Hooks)) {
		for _, group := range s.Hooks[event] {
			for _, hook := range group.Hooks {
				text := strings.TrimSpace(event+" "+group.Matcher) + ": " + cmp.Or(secret.Mask(hook.Command), hook.Type)
				hooks = append(hooks, harness.Control{Kind: harness.Hook, Text: text, Source: src.Origin, Command: hook.Command})
			}
		}
	}
	return hooks
}

var editRule = regexp.MustCompile(`^Edit\((!?)(.+)\)$`)

func denyRulesOf(s settings, src source, ix index) (controls []harness.Control) {
	var earlier []*pathRule
	for _, text := range s.Permissions.Deny {
		control := harness.Control{Kind: harness.DenyRule, Text: text, Source: src.Origin}
		if match := editRule.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
			rule, ok := compileRule(match[2], src, ix)
			switch isException := match[1] != ""; {
			case ok && isException:
				for _, r := range earlier {
					r.except = append(r.except, rule)
				}
				continue
			case ok:
				earlier, control.Forbids = append(earlier, rule), rule
			}
		}
		controls = append(controls, control)
	}
	return controls
}

// A pathRule is the pattern in Edit(...), in the client's meaning: like
// .gitignore, but blind to case. It holds lower-case paths without their leading slash.
type pathRule struct {
	pattern glob.Pattern
	except  []*pathRule
}

func compileRule(text string, src source, ix index) (*pathRule, bool) {
	root, anchored := ix.Dir, true
	switch {
	case strings.HasPrefix(text, "//"):
		root = "/"
	case strings.HasPrefix(text, "~/"):
		root, text = ix.Home, text[1:]
	case strings.HasPrefix(text, "/"):
		root = src.Root
	default:
		// Unlike in .gitignore, neither of these anchors a name.
		text = strings.TrimSuffix(strings.TrimPrefix(text, "./"), "/**")
		anchored = strings.Contains(strings.TrimSuffix(text, "/"), "/")
	}
	if root == "" || slices.Contains(strings.Split(text, "/"), "..") {
		return nil, false
	}
	if !anchored {
		text = "**/" + text
	}
	text = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(text)
	pattern, err := glob.Compile(fold(path.Join(glob.Escape(root), text)))
	return &pathRule{pattern: pattern}, err == nil
}

func fold(absolute string) string {
	return cmp.Or(strings.ToLower(strings.TrimPrefix(absolute, "/")), ".")
}

func (r *pathRule) Covers(path string) bool {
	return r.pattern.Covers(fold(path)) && !slices.ContainsFunc(r.except, func(e *pathRule) bool { return e.Covers(path) })
}

func (r *pathRule) Reaches(dir string) bool {
	return r.pattern.Covers(fold(dir)) || r.pattern.Leads(fold(dir))
}

func (r *pathRule) Holds(dir string) bool {
	return r.pattern.Covers(fold(dir)) || r.pattern.Holds(fold(dir))
}
