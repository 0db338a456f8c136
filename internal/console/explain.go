package console

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// Explain says what the rules decide for a path, and why.
func Explain(p *policy.Policy, given string) ([]string, error) {
	named := paths.Absolute(p.Dir(), given)
	// The guard judges real names, after the kernel has followed links.
	resolved, err := paths.Resolve(named)
	if err != nil {
		resolved = named
	}
	rel, inside := paths.Relative(resolved, p.Dir())
	if !inside {
		return nil, fmt.Errorf("%s is outside %s, where the rules do not reach; "+
			"name a path inside it, or another folder with -C", resolved, p.Dir())
	}
	lines := []string{rel}
	if asGiven, inside := paths.Relative(named, p.Dir()); inside && asGiven != rel {
		lines[0] += " (where the symbolic link in " + asGiven + " leads)"
	}
	write, granting := p.Decide(policy.Write, rel), "allow rule"
	if slices.ContainsFunc(p.Rules(), func(rule policy.Rule) bool { return rule.Kind == policy.Preset }) {
		granting += " or preset"
	}
	lines = append(lines,
		decisionLine(p, "read", p.Decide(policy.Read, rel), "no deny-read rule covers it"),
		decisionLine(p, "write", write, "no "+granting+" covers it, so it is read-only by default"))
	info, err := os.Lstat(resolved)
	folder := p.Decide(policy.Folder, rel)
	if folder.Allowed && !write.Allowed && (err != nil || info.IsDir()) {
		why := "it is on the way to " + folder.Rule.Pattern
		if folder.Rule.Kind == policy.Preset {
			why = fmt.Sprintf("%s (%s)", folder.Rule, folder.Rule.Origin)
		}
		lines = append(lines, "  as a folder it may be made, and removed when empty: "+why)
	}
	if err == nil && !info.IsDir() {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
			lines = append(lines,
				fmt.Sprintf("  it has %d hard links, and can be read or changed only if all of them may", stat.Nlink))
		}
	}
	return lines, nil
}

func decisionLine(p *policy.Policy, access string, decision policy.Decision, byDefault string) string {
	answer, why := audit.Deny, byDefault
	if decision.Allowed {
		answer = audit.Allow
	} else if p.Observe() {
		answer = audit.WouldDeny
	}
	if rule := decision.Rule; rule.Kind != "" {
		why = fmt.Sprintf("%s (%s)", rule, rule.Origin)
		if rule.Kind == policy.Protected {
			why += "; an allow rule that spells out the name lifts this"
		}
	}
	return fmt.Sprintf("  %-6s %-6s %s", access, answer, why)
}
