package console

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// Explain says what the rules decide for a path, and why. open are the folders that are writable past the gate.
func Explain(p *policy.Policy, given string, open []string) []string {
	named := paths.Absolute(p.Dir(), paths.Untilde(given, p.Home()))
	// The guard judges real names, after the kernel has followed links.
	resolved, err := paths.Resolve(named)
	if err != nil {
		resolved = named
	}
	show := func(name string) string {
		rel, _ := paths.Relative(name, p.Dir())
		return cmp.Or(rel, name)
	}
	title := show(resolved)
	if named != resolved && (paths.Within(named, p.Dir()) || !paths.Within(resolved, p.Dir())) {
		title += " (where the symbolic link in " + show(named) + " leads)"
	}
	root, rel := p.Holding(resolved)
	hole := slices.IndexFunc(open, func(folder string) bool {
		return paths.Within(resolved, folder) && (root == nil || !paths.Within(root.Dir(), folder))
	})
	switch {
	case hole >= 0 && (root == nil || !root.Root().Scanned):
		return append([]string{title}, explainUngated(p, resolved, open[hole])...)
	case root == nil:
		return slices.Concat([]string{title}, explainUngated(p, resolved, ""), flagToWrite(p, resolved))
	}
	return slices.Concat([]string{title}, explainGated(root, rel), flagToWrite(p, resolved))
}

// flagToWrite is for a path outside the folder that no rule speaks of. Its flag works in every tier.
func flagToWrite(p *policy.Policy, name string) []string {
	decision := p.DecideUngated(policy.Write, name)
	if root, rel := p.Holding(name); root != nil {
		decision = root.Decide(policy.Write, rel)
	}
	if decision.Allowed || decision.Rule.Kind != "" {
		return nil
	}
	switch advice := suggest.AdviseTyped(audit.Header{Dir: p.Dir(), Home: p.Home(), Rules: p.Rules()}, name); {
	case advice.Flag == "":
		return nil
	case advice.Caution != "":
		return []string{"  " + advice.Caution, "  to allow it, add " + advice.Flag}
	default:
		return []string{"  to allow it, add " + advice.Flag}
	}
}

// explainUngated is for a path that no gate covers. writable is the folder that makes it writable, or "".
func explainUngated(p *policy.Policy, name, writable string) []string {
	read, write := p.DecideUngated(policy.Read, name), p.DecideUngated(policy.Write, name)
	byDefault := "it is outside the guarded folders, so it is read-only"
	if write.Allowed || write.Rule.Kind == "" {
		write = policy.Decision{Allowed: writable != ""}
	}
	if writable != "" {
		byDefault = "it is in " + writable + ", which a run may write"
	}
	return []string{
		decisionLine(false, "read", read, "no deny-read rule covers it"),
		decisionLine(false, "write", write, byDefault),
		"  it does not pass the gate, so nothing that is done to it is logged",
	}
}

// explainGated takes the policy of one root, and a path relative to that.
func explainGated(p *policy.Policy, rel string) (lines []string) {
	// No other protected name keeps a reader out.
	if p.Decide(policy.Read, rel).Rule.Kind == policy.Protected {
		return []string{"  runs are kept there, which the command can neither read nor change"}
	}
	write, granting := p.Decide(policy.Write, rel), "allow rule"
	if slices.ContainsFunc(p.Rules(), func(rule policy.Rule) bool { return rule.Kind == policy.Preset }) {
		granting += " or preset"
	}
	lines = append(lines,
		decisionLine(p.Observe(), "read", p.Decide(policy.Read, rel), "no deny-read rule covers it"),
		decisionLine(p.Observe(), "write", write, "no "+granting+" covers it, so it is read-only by default"))
	info, err := os.Lstat(filepath.Join(p.Dir(), rel))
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
	return lines
}

var liftedBy = map[policy.Kind]string{
	policy.Protected:     "; an allow rule that spells out the name lifts this",
	audit.RuleCredential: "; --allow-read lifts this",
}

func decisionLine(isObserved bool, access string, decision policy.Decision, byDefault string) string {
	answer, why := audit.Deny, byDefault
	if decision.Allowed {
		answer = audit.Allow
	} else if isObserved {
		answer = audit.WouldDeny
	}
	if rule := decision.Rule; rule.Kind != "" {
		why = fmt.Sprintf("%s (%s)", rule, rule.Origin)
		why += liftedBy[rule.Kind]
	}
	return fmt.Sprintf("  %-6s %-6s %s", access, answer, why)
}
