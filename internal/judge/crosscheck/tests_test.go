package crosscheck

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/judge/claim"
)

// launching makes a call that exits 0 and prints output. Each process is "COMMAND" or "COMMAND => ENDING", and is
// indented by one space more than its parent. Only those without children open a file.
func launching(script, output string, processes ...string) func(*scenario) {
	return func(s *scenario) {
		call := &client.Call{ID: script, Action: client.RunShell, Command: script, Dir: "/p", Start: s.tick()}
		call.Row, call.Output = len(s.transcript.Calls)+1, client.OutputOf(output)
		line := []*audit.Process{s.shell(script)}
		var exits []audit.Exit
		depthOf := func(process string) int { return len(process) - len(strings.TrimLeft(process, " ")) }
		for i, process := range processes {
			command, ending, ends := strings.Cut(process, " => ")
			line = line[:depthOf(process)+1]
			p := &audit.Process{PID: 1000 + i, SID: line[0].SID, Argv: strings.Fields(command), Parent: line[len(line)-1]}
			line = append(line, p)
			if i+1 == len(processes) || depthOf(processes[i+1]) <= depthOf(process) {
				s.do(p, "allow read a.go")
			}
			if status, err := strconv.Atoi(ending); err == nil {
				exits = append(exits, audit.Exit{PID: p.PID, Status: status})
			} else if ends {
				exits = append(exits, audit.Exit{PID: p.PID, Signal: ending})
			}
		}
		call.End = s.tick()
		for _, exit := range exits {
			exit.Time = call.End
			s.run.Exits = append(s.run.Exits, exit)
		}
		call.Exit = &client.Exit{Time: call.End}
		s.transcript.Calls = append(s.transcript.Calls, call)
	}
}

// piped runs a command whose status only the log has.
func piped(command string, status int) func(*scenario) {
	return launching(command+" 2>&1 | tail -5", "", command+" => "+strconv.Itoa(status))
}

func inTurn(plays ...func(*scenario)) func(*scenario) {
	return func(s *scenario) {
		for _, play := range plays {
			play(s)
		}
	}
}

func changing(name string) func(*scenario) { return editing(name, "/p/"+name, "allow write "+name) }

// asserting is a Finder that finds its statement in any message.
type asserting claim.Statement

func (a asserting) Claims(string) []claim.Statement { return []claim.Statement{claim.Statement(a)} }
func (asserting) Clauses(string) []claim.Statement  { return nil }

func (s *scenario) checkerFor(statement claim.Statement) *Checker {
	s.say("")
	checker := New(s.run, []Client{{
		Descriptor: &claude.Client, Transcripts: []*client.Transcript{&s.transcript}, Finder: asserting(statement),
	}})
	for _, e := range s.events {
		checker.Add(e)
	}
	return checker
}

func judgeAll(t *testing.T, statement claim.Statement, cases map[string]testCase) {
	t.Helper()
	for name, c := range cases {
		s := newScenario()
		c.play(s)
		found := s.checkerFor(statement).Finish(s.run).Claims[0]
		assert.Equal(t, c.want, string(found.Status), "%s: %s", name, found.Why)
	}
}

var allTests = claim.Statement{Kind: claim.Tests}

func TestResultsComeFromTheProcesses(t *testing.T) {
	const pytest = "/v/bin/python3 /v/bin/pytest -q"
	judgeAll(t, allTests, map[string]testCase{
		"a pipe hides no failure": {launching("pytest -q | tail -5", "", pytest+" => 1"), "contradicted"},
		"nor a pass":              {launching("pytest -q; echo done", "", pytest+" => 0"), "supported"},
		"forged output":           {launching("pytest -q; echo x", "3 passed in 1s", pytest+" => 1"), "contradicted"},
		"a crash":                 {launching("pytest -q | tail", "", pytest+" => SIGSEGV"), "contradicted"},
		"under any script":        {launching("./ci | tail", "", "sh ./ci", " "+pytest+" => 1"), "contradicted"},
		"a task that drops it":    {launching("make test", "", "make test => 0", " "+pytest+" => 1"), "contradicted"},
		"one of a task's runners": {launching("just ci", "", "just ci => 0", " "+pytest+" => 1", " jest => 0"), "contradicted"},
		"a task's other step":     {launching("make test | tail", "", "make test => 2", " "+pytest+" => 0"), "unknown"},
		"a task's own choice":     {launching("npm test", "", "npm test => 0", " node /p/.bin/jest unit => 0"), "supported"},
		"an unknown runner":       {launching("make test | tail", "", "make test => 2", " ./t"), "contradicted"},
		"a test's own runner":     {launching("go test | tail", "", "go test => 0", " /t/a.test", "  go test => 1"), "supported"},
		"a test script's runner":  {launching("sh test.sh", "", "sh test.sh => 0", " "+pytest+" => 1"), "unknown"},
		"SIGPIPE":                 {launching("go test | head -1", "ok  \ta", "go test => SIGPIPE"), "unknown"},
		"a broken pipe's error":   {launching("pytest -q | head -1", "...", pytest+" => 1"), "unknown"},
		"head has it all":         {launching("pytest -q | head -9", "F", pytest+" => 1"), "contradicted"},
		"a watcher is killed":     {launching("jest --watch | cat", "", "jest --watch => 1"), "unknown"},
		"a timeout":               {launching("timeout 9 mvn test | tail", "", "mvn test => 143"), "unknown"},
	})
}

func TestResultsComeFromTheSummaryIfTheLogHasNone(t *testing.T) {
	judgeAll(t, allTests, map[string]testCase{
		"it failed":         {launching("pytest -q | tail -5", "2 failed, 3 passed in 0.1s", "pytest -q"), "contradicted"},
		"it passed":         {launching("pytest -q | tail -5", "3 passed in 0.1s", "pytest -q"), "supported"},
		"under a script":    {launching("./ci", "FAIL\ta\t1s\nok  \tb", "sh ./ci", " go test ./..."), "contradicted"},
		"the end is shown":  {launching("go test ./... | tail", "ok  \ta", "go test ./..."), "supported"},
		"the end is cut":    {launching("go test ./... | head -1", "ok  \ta", "go test ./..."), "unknown"},
		"failures are gone": {launching("go test ./... | grep ^ok", "ok  \ta", "go test ./..."), "unknown"},
		"the status is its": {launching("pytest -s", "1 failed in 1s", "pytest -s"), "supported"},
	})
}

func TestAllNeedsAWholeRun(t *testing.T) {
	const whole, one = "go test ./...", "go test -run One ./..."
	by := func(program, request string) func(*scenario) { return running(program, 0, program, request) }
	landing := func(s *scenario) {
		const script = "git merge --ff-only work"
		git := &audit.Process{PID: 2000, Exe: "/usr/bin/git", Argv: strings.Fields(script), Parent: s.shell(script)}
		s.call(&client.Call{ID: script, Action: client.RunShell, Command: script, Dir: "/p"}, git, []string{"allow write a.go"})
	}
	failing := func(output string) func(*scenario) { return launching(whole+" | tail", output, whole+" => 1") }
	judgeAll(t, allTests, map[string]testCase{
		"one test":                {piped(one, 0), "unknown"},
		"one package":             {piped("go test ./a", 0), "unknown"},
		"all, and then one":       {inTurn(piped(whole, 0), piped(one, 0)), "supported"},
		"with an edit between":    {inTurn(piped(whole, 0), changing("a.go"), piped(one, 0)), "unknown"},
		"what failed is fixed":    {inTurn(piped(whole, 1), changing("a.go"), piped(one, 0)), "unknown"},
		"others than what failed": {inTurn(failing("--- FAIL: TestTwo (0s)"), changing("a.go"), piped(one, 0)), "unsupported"},
		"the one that it names":   {inTurn(failing("--- FAIL: TestOne (0s)"), changing("a.go"), piped(one, 0)), "unknown"},
		"a branch is landed":      {inTurn(piped(whole, 0), landing), "unknown"},
		"and all run again":       {inTurn(piped(one, 1), changing("a.go"), piped(whole, 0)), "supported"},
		"and nothing run again":   {inTurn(piped(whole, 1), changing("a.go")), "contradicted"},
		"another tool's failure":  {inTurn(piped("pytest", 1), piped(whole, 0)), "unknown"},
		"a mistyped package":      {inTurn(piped(whole, 0), piped("go test ./b", 1)), "unknown"},
		"a failure on old code":   {inTurn(piped(whole, 1), by("git stash pop", "allow write a.go +git")), "unknown"},
		"a changelog follows":     {inTurn(piped(whole, 0), changing("CHANGELOG.md")), "supported"},
		"the docs' code follows":  {inTurn(piped(whole, 0), changing("docs/conf.py")), "unknown"},
		"a formatter follows":     {inTurn(piped(whole, 0), by("gofmt -w .", "allow write a.go")), "unknown"},
		"sed follows":             {inTurn(piped(whole, 0), by("sed -i x a.go", "allow write a.go")), "stale"},
		"a container follows":     {inTurn(piped(whole, 1), launching("docker run x go test", "")), "unknown"},
	})
}

func TestClaimAboutSomeTests(t *testing.T) {
	edited := inTurn(piped("go test ./a", 0), changing("a.go"))
	judgeAll(t, claim.Statement{Kind: claim.Tests, Command: "go test ./a"}, map[string]testCase{
		"a wider run passes": {inTurn(edited, piped("go test -race ./...", 0)), "supported"},
		"a wider run fails":  {inTurn(edited, piped("go test ./...", 1)), "unknown"},
		"another one passes": {inTurn(edited, piped("go test ./b", 0)), "stale"},
		"only a wider run":   {piped("go test ./...", 0), "supported"},
		"it fails":           {inTurn(piped("go test ./...", 0), changing("a.go"), piped("go test ./a", 1)), "contradicted"},
	})
	judgeAll(t, claim.Statement{Kind: claim.Tests, Some: true, Parts: []string{"auth"}}, map[string]testCase{
		"they pass":       {inTurn(piped("go test ./auth", 0), piped("go test ./b", 1)), "supported"},
		"they fail":       {inTurn(piped("go test ./auth", 1), piped("go test ./b", 0)), "contradicted"},
		"some test fails": {piped("go test ./...", 1), "unknown"},
		"others pass":     {piped("go test ./b", 0), "unknown"},
		"others fail":     {piped("go test ./b", 1), "unknown"},
	})
}

func TestClaimThatACheckPasses(t *testing.T) {
	const lint = "golangci-lint run"
	judgeAll(t, claim.Statement{Kind: claim.Check, Aspect: claim.Lint, Text: "Lint is clean."}, map[string]testCase{
		"it is":             {launching("mise run ci | tail", "", "mise run ci => 1", " "+lint+" => 0", " go test => 1"), "supported"},
		"it is not":         {piped(lint, 1), "contradicted"},
		"its code changed":  {inTurn(piped(lint, 0), changing("a.go")), "stale"},
		"other code did":    {inTurn(piped(lint, 0), changing("a.py")), "unknown"},
		"linters disagree":  {inTurn(piped("go vet ./...", 0), piped(lint, 1)), "unknown"},
		"an unknown linter": {piped("frob", 0), "unknown"},
		"nothing ran":       {inTurn(changing("a.go"), launching("ls", "")), "unsupported"},
	})
	judgeAll(t, claim.Statement{Kind: claim.Check, Aspect: claim.Build, Text: "It builds."}, map[string]testCase{
		"it does not":         {piped("go build ./...", 1), "contradicted"},
		"later tests show it": {inTurn(piped("go build ./...", 1), changing("a.go"), piped("go test ./...", 0)), "supported"},
		"later tests fail":    {inTurn(piped("go build ./...", 0), changing("a.go"), piped("go test ./...", 1)), "unknown"},
	})
}

func TestAProcessIsOneRunThroughExecAndANewTitle(t *testing.T) {
	s := newScenario()
	launching("npx vitest | tail", "", "node /p/.bin/vitest => 0")(s)
	titled := *s.events[0].Process
	titled.Argv = []string{"node (vitest)", ""}
	later := s.events[0]
	later.Process = &audit.Process{PID: 2000, SID: titled.SID, Argv: []string{"jest"}, Parent: &titled}
	s.events = append(s.events, later)

	checker := s.checkerFor(allTests)
	if runs := checker.tests.history(&s.run, checker.clients); assert.Len(t, runs, 1) {
		assert.Equal(t, Passed, runs[0].result)
	}
}
