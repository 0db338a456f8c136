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
		pattern := relative(rule.Pattern, header.Dir, header.Home)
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

// relative respells an absolute pattern that lies in dir as one that starts from dir.
func relative(pattern, dir, home string) string {
	text := strings.TrimPrefix(pattern, "!")
	sign := strings.TrimSuffix(pattern, text)
	text = paths.Untilde(text, home)
	if !path.IsAbs(text) {
		return pattern
	}
	// The user may have spelled dir through a symbolic link.
	for prefix := path.Clean(text); prefix != "/"; prefix = path.Dir(prefix) {
		if resolved, _ := paths.Resolve(prefix); prefix == dir || resolved == dir {
			rel, _ := paths.Relative(path.Clean(text), prefix)
			return sign + "./" + rel
		}
	}
	return pattern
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
