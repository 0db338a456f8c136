package crosscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestRuleThatIsGivenTwiceIsShownOnce(t *testing.T) {
	var run audit.Run
	for _, origin := range []string{"roguard.toml:1", "command line"} {
		run.Rules = append(run.Rules, audit.Rule{Kind: audit.RuleAllow, Pattern: "src", Origin: origin})
	}
	assert.Equal(t, "allow src", guardText(run))
}
