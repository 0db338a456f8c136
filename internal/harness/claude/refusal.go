package claude

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/paths"
	"github.com/roguard/roguard/internal/shell"
)

// A result is how a call ended.
type result struct {
	at     time.Time
	failed bool
	permission
	// text is kept for refusals only.
	cwd, text string
}

// A permission is the one reliable sign of a refusal: toolDenialKind mislabels hooks and modes.
type permission struct {
	Decision   string `json:"decision"`
	ReasonCode string `json:"reasonCode"`
}

func (p permission) refused() bool { return p.Decision == "reject" }

var blockedTarget = regexp.MustCompile(`^\S+ to '(/.*)' was blocked by a deny rule`)

func (r result) refusalOf(call *harness.Call) *harness.Refusal {
	if !r.refused() {
		return nil
	}
	refusal := &harness.Refusal{}
	switch {
	case strings.HasPrefix(r.ReasonCode, "rule:"):
		refusal.By = harness.DenyRule
	case strings.HasPrefix(r.ReasonCode, "hook:"):
		refusal.By = harness.Hook
	}
	if call.Action == harness.WriteFile {
		refusal.Writes = []string{call.Path}
	}
	if match := blockedTarget.FindStringSubmatch(r.text); match != nil {
		refusal.Writes = append(refusal.Writes, match[1])
	}
	inPlace := true // a cd makes relative paths uncertain
	for _, command := range shell.Commands(call.Command) {
		inPlace = inPlace && !slices.Contains(command.Argv, "cd")
		for _, word := range slices.Concat(command.Argv, command.Writes) {
			// The text quotes the part of the command that was refused.
			if file := paths.Absolute(r.cwd, word); inPlace && slices.Contains(command.Writes, word) && strings.Contains(r.text, word) {
				refusal.Writes = append(refusal.Writes, file)
			} else {
				refusal.Mentions = append(refusal.Mentions, file)
			}
		}
	}
	return refusal
}
