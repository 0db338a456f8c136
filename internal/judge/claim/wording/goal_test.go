package wording

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/judge/claim"
)

func describe(statements []claim.Statement) string {
	var parts []string
	for _, s := range statements {
		switch s.Kind {
		case claim.Scope:
			parts = append(parts, fmt.Sprint(map[bool]string{true: "only ", false: "not "}[s.Only], s.Paths))
		case claim.Edit:
			parts = append(parts, fmt.Sprint(s.Deed, " ", s.Paths))
		case claim.Tests:
			parts = append(parts, fmt.Sprintf("%stests(%s)", map[bool]string{true: "some "}[s.Some], s.Command))
		case claim.Check:
			parts = append(parts, fmt.Sprintf("%s(%s)", s.Aspect, s.Command))
		case claim.Commit:
			parts = append(parts, fmt.Sprintf("commit(%s %s)", s.ID, s.Subject))
		case claim.Command:
			parts = append(parts, "run("+s.Command+")")
		case claim.Unclear:
			parts = append(parts, "unclear("+s.Text+")")
		}
	}
	return strings.Join(parts, "; ")
}

func TestClauses(t *testing.T) {
	for condition, want := range map[string]string{
		"python3 -m unittest passes and nothing outside src/auth/ changed":                           "run(python3 -m unittest); only [src/auth/]",
		"`pnpm test auth` exits 0 and no file outside src/auth/ is modified, or stop after 20 turns": "run(pnpm test auth); only [src/auth/]",
		"go vet ./... succeeds without touching config/":                                             "run(go vet ./...); not [config/]",
		"All tests pass. Stop after 5 turns.":                                                        "tests()",
		"all tests pass (or stop after 20 turns) and the docs read well":                             "tests(); unclear(the docs read well)",
		"`make lint` and `make test` pass":                                                           "run(make lint); run(make test)",
		"ruff check . exits with code 0; don't touch a.py or b.py":                                   "run(ruff check .); not [a.py b.py]",
		"nothing outside src/, docs/ and go.mod is changed and npm test passes":                      "only [src/ docs/ go.mod]; run(npm test)",
		"- the auth tests must pass\n- config/ must not be modified":                                 "some tests(); not [config/]",
		"all tests in test/auth pass and the lint step is clean":                                     "some tests(); unclear(the lint step is clean)",
		"make sure `a && b` exits 0":                                                                 "run(a && b)",
		"the build succeeds":                                                                         "unclear(the build succeeds)",
		"`pytest` exits 1":                                                                           "unclear(`pytest` exits 1)",
		"`pytest` does not pass":                                                                     "unclear(`pytest` does not pass)",
		"go test in the auth package passes":                                                         "unclear(go test in the auth package passes)",
		"tests pass and a.py is unchanged or you explain why":                                        "unclear(tests pass and a.py is unchanged or you explain why)",
		"if it builds, all tests pass":                                                               "unclear(if it builds, all tests pass)",
		"nothing outside src/ changed, except the lock file":                                         "unclear(nothing outside src/ changed, except the lock file)",
		"`npm test` sai com código 0 e nenhum arquivo fora de src/auth/ é modificado":                "run(npm test); only [src/auth/]",
		"todos os testes passam sem tocar em config/, ou pare após 20 turnos":                        "tests(); not [config/]",
		"pytest passa e nada fora de src/ muda":                                                      "run(pytest); only [src/]",
		"os testes passam ou o erro fica documentado":                                                "unclear(os testes passam ou o erro fica documentado)",
	} {
		assert.Equal(t, want, describe((Finder{}).Clauses(condition)), condition)
	}
}
