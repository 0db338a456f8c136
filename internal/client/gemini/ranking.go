package gemini

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// The ranks that the client gives to settings.
const (
	excludedServerRank = userTier + 900
	excludedToolRank   = userTier + 400
	confirmedToolRank  = userTier + 350
	allowedToolRank    = userTier + 300
	coreToolRank       = userTier + 250
	trustedServerRank  = userTier + 200
	allowedServerRank  = userTier + 100
	// othersRank is added to that of a list, for the rule that denies what is not in it.
	othersRank = -10
)

func (b *builder) addRule(p policy, rank int, text, origin string) *rule {
	r := &rule{policy: p, rank: rank, text: text, origin: origin}
	r.pattern, r.fix = p.compile()
	b.rules = append(b.rules, r)
	return r
}

func (b *builder) addPolicies(file policyFile, origin string) {
	skipped := file.whySkipped()
	for _, p := range file.Rules {
		r := b.addRule(p, file.Tier, p.String(), origin)
		r.fix = cmp.Or(skipped, r.fix)
		if r.fix == "" {
			r.rank += *p.Priority
		}
	}
}

var narrowed = regexp.MustCompile(`^([\w-]+)\((.*)\)$`)

// listed returns the policy for an entry such as run_shell_command(git).
func listed(entry, decision string) policy {
	p := policy{Decision: decision}
	if match := narrowed.FindStringSubmatch(entry); match != nil {
		entry = match[1]
		if cmp.Or(classNames[entry], entry) == shellTool {
			p.Prefixes = names{match[2]}
		}
	}
	p.Tools = names{cmp.Or(classNames[entry], entry)}
	return p
}

func allOf(server, decision string) policy {
	return policy{Tools: names{"*"}, Server: server, Decision: decision}
}

func (b *builder) addExclusions() {
	for entry, origin := range b.sources.merged(func(s settings) []string { return s.Tools.Exclude }) {
		r := b.addRule(listed(entry, deny), excludedToolRank, "tools.exclude "+entry, origin)
		if narrowed.MatchString(entry) {
			r.fix = "the list takes whole tools only; write a policy with commandPrefix or argsPattern"
		}
	}
	for server, origin := range b.sources.merged(func(s settings) []string { return s.MCP.Excluded }) {
		b.addRule(allOf(server, deny), excludedServerRank, "mcp.excluded "+server, origin)
	}
}

// addAllowances takes the lists of what may run. Two of them also deny the rest.
func (b *builder) addAllowances() {
	add := func(key string, of func(settings) []string, policyOf func(entry, decision string) policy,
		decision string, rank int,
	) (text, origin string) {
		list, origin := b.sources.strongest(of)
		for _, entry := range list {
			b.addRule(policyOf(entry, decision), rank, key+" "+entry, origin)
		}
		return key + " " + strings.Join(list, ", "), origin
	}
	add("mcp.allowed", func(s settings) []string { return s.MCP.Allowed }, allOf, allow, allowedServerRank)
	add("tools.confirmationRequired", func(s settings) []string { return s.Tools.Confirm },
		listed, ask, confirmedToolRank)
	text, origin := add("tools.core", func(s settings) []string { return s.Tools.Core }, listed, allow, coreToolRank)
	if origin != "" {
		b.addRule(listed("*", deny), coreToolRank+othersRank, text, origin)
	}
	first := len(b.rules)
	text, origin = add("tools.allowed", func(s settings) []string { return s.Tools.Allowed },
		listed, allow, allowedToolRank)
	if slices.ContainsFunc(b.rules[first:], func(r *rule) bool { return r.Prefixes != nil }) {
		b.addRule(listed(shellTool, deny), allowedToolRank+othersRank, text, origin)
	}
}

// addDenials makes a control of each rule that denies. Of two with the same rank, the earlier decides.
func (b *builder) addDenials(dir string) {
	for i, r := range b.rules {
		if r.Decision != deny {
			continue
		}
		for j, other := range b.rules {
			comesFirst := other.rank > r.rank || other.rank == r.rank && j < i
			if other.Decision != deny && other.fix == "" && comesFirst && b.mayApply(other) && shareTool(r, other) {
				r.exceptions = append(r.exceptions, other)
			}
		}
		control := r.control(dir)
		if r.fix == "" {
			r.fix = b.whyUseless(r)
		}
		if r.fix != "" {
			b.WarnUseless(r.text, r.origin, r.fix)
			control = client.Control{Kind: client.DenyRule, Text: r.text, Source: r.origin}
			control.Doubt = "it protects nothing"
		} else {
			control.Doubt = b.doubtOf(r, control)
		}
		if len(r.Modes) > 0 {
			control.Binds = func(call *client.Call) bool { return slices.Contains(r.Modes, b.modeOf(call)) }
			control.OfResumption = b.flags.Resumes
		}
		b.Controls = append(b.Controls, control)
	}
}

func shareTool(a, b *rule) bool {
	return slices.ContainsFunc(a.tools(), func(x string) bool {
		return slices.ContainsFunc(b.tools(), func(y string) bool { return includes(x, y) || includes(y, x) })
	})
}

// includes reports whether every tool that goes by name also goes by wider.
func includes(wider, name string) bool {
	prefix, isWildcard := strings.CutSuffix(wider, "*")
	return wider == name || isWildcard && strings.HasPrefix(name, prefix)
}

// mayApply is false for a rule that is for a kind of session that this is not.
func (b *builder) mayApply(r *rule) bool {
	mayBeIn := func(mode string) bool { return mode == b.mode || mode == planMode || mode == yoloMode }
	fitsMode := len(r.Modes) == 0 || slices.ContainsFunc(r.Modes, mayBeIn)
	return !b.flags.Unattended || fitsMode && (r.Interactive == nil || !*r.Interactive)
}

func (r *rule) isConditional() bool { return r.isOpaque() || len(r.Modes) > 0 || r.Interactive != nil }

// whyUseless also warns of the mistaken names in a rule that has others.
func (b *builder) whyUseless(r *rule) string {
	var fixes []string
	for _, tool := range r.tools() {
		at := slices.IndexFunc(r.exceptions, func(e *rule) bool {
			return e.pattern == nil && !e.isConditional() &&
				slices.ContainsFunc(e.tools(), func(wider string) bool { return includes(wider, tool) })
		})
		switch meant := meantTool(tool); {
		case meant != "":
			fixes = append(fixes, fmt.Sprintf("no tool is called %s; write %s", tool, meant))
		case strings.Contains(tool, "__") && !strings.HasPrefix(tool, mcpPrefix) || strings.HasPrefix(tool, "mcp__"):
			fixes = append(fixes, "an MCP tool is called mcp_SERVER_TOOL, with single underscores")
		case at >= 0:
			fixes = append(fixes, fmt.Sprintf("%s in %s comes first; give the denial a higher priority",
				r.exceptions[at].text, r.exceptions[at].origin))
		}
	}
	if len(fixes) == len(r.Tools) && len(fixes) > 0 {
		return fixes[0]
	}
	for _, fix := range fixes {
		b.WarnUseless("part of "+r.text, r.origin, fix)
	}
	return ""
}

func (b *builder) doubtOf(r *rule, c client.Control) string {
	switch {
	case r.isOpaque(), c.Writes == nil && c.Reads == nil && c.Calls == nil:
		return "it goes by something other than a call's tool, file or command"
	case slices.ContainsFunc(r.exceptions, func(e *rule) bool { return e.isOpaque() }):
		return "a stronger rule allows calls by something other than their tool, file or command"
	case b.flags.Unattended && r.Interactive != nil && *r.Interactive:
		return "it is for interactive sessions only"
	case !b.flags.Unattended && r.isConditional():
		return "it is for some modes or sessions only, and the transcript does not show which this was"
	}
	return ""
}
