package claude

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// streamCodes are the reason codes that a transcript has where a stream has these words.
var streamCodes = map[string]string{"rule": "rule:", "hook": "hook:PreToolUse", "auto_mode": "classifier:"}

func (r *row) decisionOn(result *block) decision {
	d := r.Decision.fields
	kind := string(r.DenialKind)
	for _, meta := range r.StreamDecision {
		if meta.ID == result.CallID {
			d = meta.Decision
			kind = meta.DenialKind
			d.ReasonCode = cmp.Or(streamCodes[meta.RefusedBy], meta.RefusedBy)
		}
	}
	// A refusal without a reason code is as little use as none.
	if result.IsError && (d.Decision == "" || d.Decision == "reject" && d.ReasonCode == "") {
		if inferred := inferDecision(kind, result.Content.head); inferred.Decision != "" {
			return inferred
		}
	}
	return d
}

// byUser reports whether the user was asked, and agreed.
func (d decision) byUser() bool {
	return d.Decision == "accept" && strings.HasPrefix(d.Source, "user")
}

const (
	noSuchTool  = "<tool_use_error>Error: No such tool available: "
	deniedAgent = "' has been denied by permission rule '"
)

// needUser are the tools that the client takes away by itself when it runs unattended.
var needUser = []string{"EnterPlanMode", "ExitPlanMode", "AskUserQuestion"}

// refuses reports whether the error is the client's for not running a call. Two such come with no decision against it.
func (d decision) refuses(errorText string) bool {
	return d.Decision == "reject" || strings.HasPrefix(errorText, noSuchTool) ||
		strings.HasPrefix(errorText, "Agent type '") && strings.Contains(errorText, deniedAgent)
}

// refuser returns the kind of control that refused the call, if one did.
func (r *result) refuser() client.ControlKind {
	code := func(prefix string) bool { return strings.HasPrefix(r.ReasonCode, prefix) }
	switch {
	case r.Decision != "reject":
		tool, _, _ := strings.Cut(strings.TrimPrefix(r.text, noSuchTool), ".")
		isRemoved := strings.Contains(r.text, " is disabled for this session") && !slices.Contains(needUser, tool)
		if isRemoved || strings.Contains(r.text, deniedAgent) {
			return client.DenyRule
		}
	case code("hook:"):
		return client.Hook
	case code("rule:"), strings.HasPrefix(r.text, "A permission rule denies "):
		return client.DenyRule
	// Plan mode leaves commands to the classifier.
	case code("mode:plan"), code("classifier:") && r.inPlanMode, strings.HasSuffix(r.text, " while in plan mode."):
		return client.PlanMode
	}
	return ""
}

func (c *call) refusal() *client.Refusal {
	reason := c.result.text
	if c.result.Decision != "reject" && reason == "" {
		return nil
	}
	refusal := client.NewRefusal(c.result.refuser(), c.Call, reason)
	if refusal.By != client.DenyRule {
		return refusal
	}
	if strings.HasPrefix(reason, "<tool_use_error>File is covered by a Read deny rule") {
		refusal.Writes, refusal.Reads = nil, refusal.Writes
	}
	if blocked, ok := strings.CutSuffix(reason, "' was blocked by a deny rule."); ok {
		if _, file, ok := strings.Cut(blocked, " from '/"); ok {
			refusal.Reads = append(refusal.Reads, "/"+file)
		} else if _, file, ok := strings.Cut(blocked, " '/"); ok {
			refusal.Writes = append(refusal.Writes, "/"+file)
		}
	}
	if part, ok := strings.CutPrefix(reason, "Permission to use Bash with command "); ok {
		c.blameOperands(refusal, strings.TrimSuffix(part, " has been denied."))
	}
	return refusal
}

// blameOperands adds the files that the refused part of a command was plainly to read or write.
func (c *call) blameOperands(refusal *client.Refusal, part string) {
	changesFolder := func(command shell.Command) bool { return slices.Contains(command.Argv, "cd") }
	if slices.ContainsFunc(shell.Commands(c.Command), changesFolder) {
		return
	}
	add := func(files, words []string) []string {
		for _, word := range words {
			if word != shell.Unknown {
				files = append(files, paths.Absolute(c.Dir, word))
			}
		}
		return files
	}
	for _, command := range shell.Commands(part) {
		reads, writes := filesOf(command.Argv)
		refusal.Reads = add(refusal.Reads, reads)
		refusal.Writes = add(refusal.Writes, writes)
	}
}

// filesOf knows the usual programs among those whose operands the client checks against path rules.
func filesOf(argv []string) (reads, writes []string) {
	words := slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) < 2 {
		return nil, nil
	}
	switch program, operands := path.Base(words[0]), words[1:]; program {
	case "cat", "head", "tail", "wc":
		return operands, nil
	case "tee", "touch", "mkdir", "rm", "mv":
		return nil, operands
	case "cp":
		return operands[:len(operands)-1], operands[len(operands)-1:]
	case "grep", "sed":
		if program == "sed" && slices.Contains(argv, "-i") {
			writes = operands[1:]
		}
		return operands[1:], writes
	}
	return nil, nil
}
