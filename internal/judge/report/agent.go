package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// Briefing tells the agent the rules, and the goal, which the command goalCheck checks. An agent that is only observed
// has no rules to hear of.
func Briefing(header audit.Header, goalCheck string) string {
	var sentences []string
	if !header.Observe {
		inside, outside := rulesByPlace(header)
		sentences = append(sentences, fmt.Sprintf(
			"In %s %s%s; the filesystem refuses the rest on purpose, whatever the program.",
			header.Mountpoint, inside.writable(), inside.restricted()))
		if isConfined(header) {
			sentences = append(sentences, fmt.Sprintf("Elsewhere, home included, %s%s. Credentials are hidden.",
				outside.writable(temporaryFiles), outside.restricted()))
		} else if outside.patterns(policy.Allow) != nil {
			sentences = append(sentences, fmt.Sprintf("Beside it %s%s.", outside.writable(), outside.restricted()))
		}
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

const temporaryFiles = "temporary files and caches"

// isConfined reports whether what lies outside the roots is read-only.
func isConfined(header audit.Header) bool {
	return len(header.Outside) > 0 && !slices.Contains(header.Outside, "/")
}

// ruleSet is the rules about one place.
type ruleSet []audit.Rule

// rulesByPlace sets apart the rules whose patterns lead out of the first root.
func rulesByPlace(header audit.Header) (inside, outside ruleSet) {
	for _, rule := range header.Rules {
		name := paths.Untilde(strings.TrimPrefix(rule.Pattern, "!"), header.Home)
		if paths.Within(paths.Absolute(header.Dir, name), header.Dir) {
			inside = append(inside, rule)
		} else {
			outside = append(outside, rule)
		}
	}
	return inside, outside
}

func (rules ruleSet) patterns(kind policy.Kind) (texts []string) {
	for _, rule := range rules {
		if rule.Kind == kind && !strings.HasPrefix(rule.Pattern, "!") && !slices.Contains(texts, rule.Pattern) {
			texts = append(texts, rule.Pattern)
		}
	}
	return texts
}

func (rules ruleSet) exceptions(kind policy.Kind) (texts []string) {
	for _, rule := range rules {
		if text, isException := strings.CutPrefix(rule.Pattern, "!"); rule.Kind == kind && isException {
			texts = append(texts, text)
		}
	}
	return texts
}

func (rules ruleSet) writable(more ...string) string {
	allowed := mapped(rules.patterns(policy.Allow), func(pattern string) string {
		if pattern == "." {
			return "anything but agent settings, git hooks and the like"
		}
		return pattern
	})
	if presets := rules.patterns(policy.Preset); presets != nil {
		more = append(more, "what the tools of "+strings.Join(presets, " and ")+" write for themselves")
	}
	switch {
	case len(allowed)+len(more) == 0:
		return "you may change nothing"
	case len(allowed) == 0:
		return "you may change only " + strings.Join(more, ", ")
	}
	return "you may change " + strings.Join(append([]string{lists.Abbreviate(allowed, 4*maxRows)}, more...), ", ")
}

// restricted continues writable.
func (rules ruleSet) restricted() (text string) {
	save := func(kind policy.Kind) string {
		if exceptions := rules.exceptions(kind); exceptions != nil {
			return " (except " + joinFew(exceptions) + ")"
		}
		return ""
	}
	denied := append(rules.exceptions(policy.Allow), rules.patterns(policy.Deny)...)
	if denied != nil && rules.patterns(policy.Allow) != nil {
		text += ", but not " + joinFew(denied) + save(policy.Deny)
	}
	if unreadable := rules.patterns(policy.DenyRead); unreadable != nil {
		text += ", and you may not read " + joinFew(unreadable) + save(policy.DenyRead)
	}
	return text
}

// Refusals tells the agent what the guard has just refused, and that it was meant. It is "" for none.
// It does not name `roguard allow`, which is not the agent's to run.
func Refusals(header audit.Header, refused []audit.Event) string {
	if len(refused) == 0 {
		return ""
	}
	what := mapped(refused, func(e audit.Event) string {
		name := paths.Tilde(cmp.Or(e.Refused, e.Path), header.Home)
		return fmt.Sprintf("the %s of %s (%s)", accessOf(&e), name, rule(&e))
	})
	var allowed []string
	inside, outside := rulesByPlace(header)
	if slices.ContainsFunc(refused, func(e audit.Event) bool { return !path.IsAbs(e.Path) }) {
		allowed = append(allowed, "Here "+inside.writable()+".")
	}
	if slices.ContainsFunc(refused, func(e audit.Event) bool { return path.IsAbs(e.Path) && !e.Op.Reads() }) {
		allowed = append(allowed, "Outside "+header.Mountpoint+" "+outside.writable(temporaryFiles)+".")
	}
	isCredential := func(e audit.Event) bool { return suggest.AllowRead(&header, &e) != "" }
	if i := slices.IndexFunc(refused, isCredential); i >= 0 {
		allowed = append(allowed, "Only the user can give you a credential, by starting a new run with `"+
			suggest.AllowRead(&header, &refused[i])+"`.")
	}
	return client.OwnWords + escape.Inert(fmt.Sprintf(
		"the guard refused %s. This is deliberate: the user set that rule, it binds every program, "+
			"and there is no way round it. %s", joinFew(what),
		strings.Join(append(allowed, "If the task needs more, say so."), " ")))
}

// Added tells the agent of the rules that the user has just added. It is "" for none, or if the agent is only observed.
func Added(header audit.Header, added []audit.Rule) string {
	if header.Observe {
		header.Rules = added
		_, added = rulesByPlace(header) // The home folder is never only observed.
	}
	rules := ruleSet(added)
	denied := append(rules.exceptions(policy.Allow), rules.patterns(policy.Deny)...)
	var sentences []string
	if allowed := rules.patterns(policy.Allow); allowed != nil {
		sentences = append(sentences, fmt.Sprintf("From now on you may also change %s. "+
			"If the task needs a change there that was refused, make it now.", lists.Abbreviate(allowed, 4*maxRows)))
	}
	if denied != nil {
		sentences = append(sentences, "You may not change "+joinFew(denied)+".")
	}
	if sentences == nil {
		return ""
	}
	return client.OwnWords + escape.Inert("the user has changed the rules. "+strings.Join(sentences, " "))
}
