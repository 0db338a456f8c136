package suggest

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// everything is the pattern that covers the whole root.
const everything = "."

// rulesOf returns a run's rules in a form that holds wherever its folder is. It sets apart those about the outside.
func rulesOf(header audit.Header, added ...policy.Rule) (rules policy.Options, elsewhere []policy.Rule) {
	rules.NoProtect = header.NoProtect
	lists := map[policy.Kind]*[]string{
		policy.Allow: &rules.Allow, policy.Deny: &rules.Deny,
		policy.DenyRead: &rules.DenyRead, policy.Preset: &rules.Presets,
	}
	for _, rule := range slices.Concat(header.Rules, added) {
		pattern := relative(rule.Pattern, &header)
		target := strings.TrimPrefix(pattern, "!")
		isOutside := path.IsAbs(target) || paths.Within(path.Clean(target), "..") || paths.Within(target, "~")
		switch list := lists[rule.Kind]; {
		case list == nil && rule.Kind != audit.RuleAllowRead:
		case isOutside || list == nil:
			elsewhere = append(elsewhere, rule)
		case !slices.Contains(*list, pattern):
			*list = append(*list, pattern)
		}
	}
	return rules, elsewhere
}

// relative respells an absolute pattern that lies in the run's folder as one that starts from there.
func relative(pattern string, header *audit.Header) string {
	text := strings.TrimPrefix(pattern, "!")
	sign := strings.TrimSuffix(pattern, text)
	text = paths.Untilde(text, header.Home)
	if !path.IsAbs(text) {
		return pattern
	}
	// The user may have spelled the folder through a symbolic link. The search stops short of a root: under
	// `roguard mount` this process serves that, and cannot be killed while it waits for its own answer.
	isRoot := func(folder string) bool {
		return folder == header.Dir || slices.Contains(header.Roots, audit.Root{Path: folder, Scanned: true})
	}
	folder, rest := "/", path.Clean(text)[1:]
	for rest != "" && !isRoot(folder) {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if folder = path.Join(folder, name); isRoot(folder) {
			break
		}
		if resolved, err := paths.Resolve(folder); err == nil {
			folder = resolved
		}
	}
	if folder != header.Dir {
		return pattern
	}
	return sign + "./" + path.Clean(rest)
}

// load leaves out the folder's own file: a run's rules have what it said then.
func load(dir string, rules policy.Options) (*policy.Policy, error) {
	rules.File = os.DevNull
	return policy.Load(dir, rules)
}

// opened returns rules under which only what is forbidden by name is refused.
func opened(rules policy.Options) policy.Options {
	rules.Allow = append(slices.Clip(rules.Allow), everything)
	return rules
}
