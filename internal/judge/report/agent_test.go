package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestAgentHearsWhichRulesHoldWhere(t *testing.T) {
	header := audit.Header{Dir: "/h/p", Mountpoint: "/h/p", Home: "/h", Outside: []string{"/tmp"}}
	for _, pattern := range []string{"src", "!src/gen", "~/p/docs", "../lib", "~/notes"} {
		header.Rules = append(header.Rules, audit.Rule{Kind: audit.RuleAllow, Pattern: pattern})
	}
	header.Rules = append(header.Rules, audit.Rule{Kind: audit.RuleDenyRead, Pattern: "~/mail"})
	assert.Equal(t, "roguard: In /h/p you may change src, ~/p/docs, but not src/gen; "+
		"the filesystem refuses the rest on purpose, whatever the program. Elsewhere, home included, you may change "+
		"../lib, ~/notes, temporary files and caches, and you may not read ~/mail. Credentials are hidden.",
		Briefing(header, ""))
	assert.Regexp(t, `write of ~/a \(no allow rule\)\. .* it\. Outside /h/p you may change \.\./lib, `,
		Refusals(header, []audit.Event{{Op: audit.OpCreate, Path: "/h/a"}}))

	header.Outside = nil
	assert.NotContains(t, Briefing(header, ""), "home", "a mount confines nothing")
	header.Observe = true
	assert.Empty(t, Added(header, header.Rules[:1]))
	assert.Contains(t, Added(header, header.Rules), "also change ../lib, ~/notes.", "home is never only observed")
}
