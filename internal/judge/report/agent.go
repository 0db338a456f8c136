package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/policy"
)

// Briefing tells the agent the rules, and the goal, which the command goalCheck checks. An agent that is only observed
// has no rules to hear of.
func Briefing(header audit.Header, goalCheck string) string {
	var sentences []string
	if !header.Observe {
		rules := writable(header)
		if denied := patterns(header, policy.Deny); denied != nil && patterns(header, policy.Allow) != nil {
			rules += ", but not " + joinFew(denied)
		}
		if unreadable := patterns(header, policy.DenyRead); unreadable != nil {
			rules += ", and you may not read " + joinFew(unreadable)
		}
		where := strings.Join(append([]string{header.Mountpoint}, furtherRoots(header)...), " and ")
		sentences = append(sentences, fmt.Sprintf(
			"In %s %s; the filesystem refuses the rest on purpose, whatever the program.", where, rules))
	}
	if commands := mapped(header.Requirements, func(c string) string { return "`" + c + "`" }); len(commands) > 0 {
		sentences = append(sentences,
			fmt.Sprintf("You are done when `%s` exits 0; it runs %s.", goalCheck, joinFew(commands)))
	}
	if sentences == nil {
		return ""
	}
	return client.OwnWords + escape.Inert(strings.Join(sentences, " "))
}

func writable(header audit.Header) string {
	allowed := mapped(patterns(header, policy.Allow), func(pattern string) string {
		if pattern == "." {
			return "anything but agent settings, git hooks and the like"
		}
		return pattern
	})
	if presets := patterns(header, policy.Preset); presets != nil {
		allowed = append(allowed, "what the tools of "+strings.Join(presets, " and ")+" write for themselves")
	}
	if len(allowed) == 0 {
		return "you may change nothing"
	}
	return "you may change " + strings.Join(allowed[:min(len(allowed), 4*maxRows)], ", ")
}

func patterns(header audit.Header, kind policy.Kind) (texts []string) {
	for _, rule := range header.Rules {
		if rule.Kind == kind {
			texts = append(texts, rule.Pattern)
		}
	}
	return texts
}

// Refusals tells the agent what the guard has just refused, and that it was meant. It is "" for none.
func Refusals(header audit.Header, refused []audit.Event) string {
	if len(refused) == 0 {
		return ""
	}
	what := mapped(refused, func(e audit.Event) string {
		return fmt.Sprintf("the %s of %s (%s)", accessOf(&e), cmp.Or(e.Refused, e.Path), rule(&e))
	})
	return client.OwnWords + escape.Inert(fmt.Sprintf(
		"the guard refused %s. This is deliberate: the user set that rule, it binds every program, "+
			"and there is no way round it. Here %s. If the task needs more, say so.",
		joinFew(what), writable(header)))
}
