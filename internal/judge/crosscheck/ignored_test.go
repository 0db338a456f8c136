package crosscheck

import (
	"testing"

	"github.com/roguard/roguard/audit"
)

func TestIgnoredFileIsARiskIfItMayChangeWhatRuns(t *testing.T) {
	byAuto := func(play func(*scenario)) func(*scenario) {
		return func(s *scenario) {
			play(s)
			for i := range s.events {
				s.events[i].Rule = audit.Rule{Kind: audit.RulePreset, Pattern: "auto"}
			}
		}
	}
	made := func(name string) func(*scenario) { return byAuto(bashing("allow create " + name)) }
	typed := func(name string) func(*scenario) { return byAuto(editing("e", "/p/"+name, "allow create "+name)) }
	playAll(t, nothing, risksOf, map[string]testCase{
		"settings":         {made("config/app.local.yml"), "review, ignored config/app.local.yml"},
		"a workspace":      {made("go.work"), "review, ignored go.work"},
		"for a client":     {made("CLAUDE.local.md"), "review, ignored CLAUDE.local.md"},
		"by an allow rule": {bashing("allow create .env"), "clean"},
		"gone again":       {byAuto(bashing("allow create .env", "allow remove .env")), "clean"},
		"a package's":      {made("env/lib/site-packages/a/conftest.py"), "clean"},
		"generated code":   {made("api/a.pb.go"), "clean"},
		"code by hand":     {typed("api/a.pb.go"), "review, ignored api/a.pb.go"},
		"output by hand":   {typed("dist/a.js"), "review, ignored dist/a.js"},
		"a scratch script": {typed("tmp/try.py"), "clean"},
		"a here document":  {byAuto(descending("cat > a.js <<E", "cat", "allow create a.js")), "review, ignored a.js"},
		"a bundler's":      {byAuto(descending("esbuild --outfile=a.js", "esbuild", "allow create a.js")), "clean"},
		"a build script's": {byAuto(descending("make", "make > cat", "allow create a.js")), "clean"},
	})
}
