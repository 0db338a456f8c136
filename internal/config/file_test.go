package config

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/mutate"
)

func FuzzRulesFile(f *testing.F) {
	fixture, err := os.ReadFile("../../policy/testdata/v1.toml")
	require.NoError(f, err)
	mutate.Seed(f, 1000, string(fixture), "allow = 'a'\r\n[deny]\nb.c = {d = [1, 2.5]}", "\xff\xfea\x00l\x00l\x00o\x00w\x00=\x00'\x00a\x00'\x00")
	f.Fuzz(func(t *testing.T, data []byte) {
		parser := fileParser{Config: &Config{}, source: source{name: FileName}}
		if err := parser.parse(data); err != nil {
			require.Regexp(t, `^roguard\.toml(:\d+)?: .+$`, err.Error())
			return
		}
		for _, rule := range parser.Rules {
			require.Contains(t, []audit.RuleKind{audit.RuleAllow, audit.RuleDeny, audit.RuleDenyRead}, rule.Kind)
			require.Regexp(t, `^roguard\.toml:\d+$`, rule.Origin)
		}
	})
}
