package claude

import (
	"cmp"
	goversion "go/version"
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// This file is for versions whose rows lack a field. What their other fields
// settle is taken from those, and what they leave open becomes a doubt.

// checkedVersion is known to write every field that this package reads.
const checkedVersion = "2.1.358"

// A version is the client's own, or "" if no row tells it.
type version string

var versionForm = regexp.MustCompile(`^\d{1,9}\.\d{1,9}\.\d{1,9}`)

// isOlder is false for anything but a version.
func (v version) isOlder() bool {
	number := "go" + versionForm.FindString(string(v)) // Go's versions have the same form and order
	return goversion.IsValid(number) && goversion.Compare(number, "go"+checkedVersion) < 0
}

// omits words a doubt.
func (v version) omits(what string) string {
	return "Claude Code " + cmp.Or(versionForm.FindString(string(v)), "of this version") + " does not record " + what
}

// The reason codes for a refusal that no control made, and for one that any may have.
const (
	notApproved  = "approval"
	unattributed = "unattributed"
)

// wordings give the reason code of each refusal that the client words itself. A command's
// own error begins with its exit status, so it cannot pass for one of them.
var wordings = []struct {
	form *regexp.Regexp
	code string
}{
	{regexp.MustCompile(`^PreToolUse:\S+ hook error: `), "hook:PreToolUse"},
	{regexp.MustCompile(`^<tool_use_error>File is (in a directory that is denied|` +
		`covered by a Read deny rule)`), "rule:"},
	{regexp.MustCompile(`(?s)^Permission to (use|read|edit) .* has been denied\.$|` +
		`^A permission rule denies `), "rule:"},
	{regexp.MustCompile(`^Cannot .* while in plan mode\.$`), "mode:plan"},
	{regexp.MustCompile(`^Permission to use \S+ has been denied because .* don't ask mode`), "mode:dontAsk"},
	{regexp.MustCompile(`^(Claude requested permissions to |This command requires approval)`), notApproved},
	{regexp.MustCompile(`^The user doesn't want to `), notApproved},
}

var unapprovedCommand = regexp.MustCompile(`needs approval\.|requires? approval|was blocked\. For security`)

// inferDecision is for an error whose row has no decision. kind is the row's label for a
// call that did not run, if it has one. That tells a hook from neither a rule nor the user.
func inferDecision(kind, reason string) decision {
	rejected := func(code string) decision { return decision{Decision: "reject", ReasonCode: code} }
	for _, wording := range wordings {
		if wording.form.MatchString(reason) {
			return rejected(wording.code)
		}
	}
	switch {
	case strings.HasPrefix(kind, "automode-"):
		return rejected("classifier:")
	case kind != "permission-rule" && kind != "user-rejected":
		return decision{}
	case strings.HasSuffix(reason, "' was blocked by a deny rule."):
		return rejected("rule:")
	case kind == "user-rejected" && unapprovedCommand.MatchString(reason):
		return rejected(notApproved)
	}
	return rejected(unattributed)
}

// noteGaps is for after the calls are finished. A conversation may be resumed by another version.
func (r *reader) noteGaps() {
	marksSandbox := map[version]bool{}
	for _, c := range r.made {
		marksSandbox[c.result.version] = marksSandbox[c.result.version] || c.Sandboxed
	}
	for _, c := range r.made {
		switch v := c.result.version; {
		case c.Refusal != nil && c.result.ReasonCode == unattributed:
			c.Refusal.Doubt = v.omits("what refused a call")
		case c.Refusal == nil && c.Action == client.RunShell && v.isOlder() && !marksSandbox[v]:
			c.SandboxDoubt = v.omits("which commands ran in its sandbox")
		}
	}
}

// approvalDoubt returns why a period of plan mode cannot be judged: a user was there
// to let a call through, and its row does not say whether one did.
func approvalDoubt(period client.Control, calls []*call) string {
	for _, c := range calls {
		during := !c.Start.Before(period.From) && (period.Until.IsZero() || c.Start.Before(period.Until))
		mayWrite := c.Action == client.RunShell || c.Action == client.WriteFile
		if during && mayWrite && c.Refusal == nil && c.result.attended && c.result.Decision == "" {
			return c.result.version.omits("which calls the user approved")
		}
	}
	return ""
}
