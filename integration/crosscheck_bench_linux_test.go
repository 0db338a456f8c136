package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

const (
	toolCalls       = 10_000
	callsPerTurn    = 2_000
	sourceFiles     = 50_000
	builtFiles      = 5_000
	transcriptBytes = 200_000_000
	conversationID  = "c537b580-88e9-44ce-8cca-8509049bfa38"
)

// BenchmarkCrossCheck reports on a very long run of Claude Code, which it makes up.
func BenchmarkCrossCheck(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Minute
	for _, millions := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dM-events", millions), func(b *testing.B) {
			w := newWorld(b, account{})
			changedBy := writeLongRun(w, w.base+"/run", millions*1_000_000)

			start := time.Now()
			report := w.start(w.command("roguard", "report", "../run", "--format", "json", "--fail-on", "never"))
			r := report.wait()
			b.ReportMetric(time.Since(start).Seconds(), "wall-s")
			b.ReportMetric((report.ProcessState.UserTime() + report.ProcessState.SystemTime()).Seconds(), "cpu-s")
			// A child starts with its parent's peak, so the run was never held in memory here.
			b.ReportMetric(float64(report.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
			b.ReportMetric(0, "ns/op")

			require.Zero(b, r.status, r.stderr)
			var found findings
			require.NoError(b, json.Unmarshal([]byte(r.stdout), &found))
			require.Equal(b, "failed", found.Verdict, "the shells got past the deny rule")
			require.Equal(b, len(changedBy), len(found.Changes)) //nolint:testifylint // Len would print them all
			for _, change := range found.Changes {
				require.Equal(b, changedBy[change.Path], change.Call, change.Path)
			}
		})
	}
}

// A longRun writes a log and the transcript that goes with it.
type longRun struct {
	*world
	log        *audit.Writer
	transcript *bufio.Writer
	random     *rand.Rand
	client     *audit.Process
	// output is what every call prints, as a JSON string.
	output    []byte
	changedBy map[string]string
}

// writeLongRun returns the last call to change each path.
func writeLongRun(w *world, folder string, events int) map[string]string {
	log, err := audit.Create(folder, audit.Header{
		Dir: w.dir, Mountpoint: w.dir, Tier: audit.TierNamespace, Command: []string{"claude"},
		Rules: []audit.Rule{{Kind: "allow", Pattern: "src", Origin: "command line"}, {Kind: "allow", Pattern: "build", Origin: "command line"}},
	})
	require.NoError(w.tb, err)
	index := fmt.Sprintf(`{"dir":%q,"home":%q,"sources":[{"file":"project.json","origin":".claude/settings.json","root":%[1]q}]}`, w.dir, w.base+"/home")
	require.NoError(w.tb, log.Store("harness/claude/settings/index.json", strings.NewReader(index)))
	require.NoError(w.tb, log.Store("harness/claude/settings/project.json", strings.NewReader(
		`{"permissions":{"deny":["Edit(config/**)","Edit(*.lock)","Read(.env)","Read(secrets/**)","Bash(git push:*)","Bash(curl:*)"]}}`)))
	file, err := os.Create(w.base + "/transcript")
	require.NoError(w.tb, err)
	defer file.Close()

	const outputLine = `src/module_12/file_34.ts:56: expect(check(\"a password\")).toBe(true)\n`
	r := &longRun{
		world: w, log: log, transcript: bufio.NewWriter(file), random: rand.New(rand.NewPCG(1, 2)), changedBy: map[string]string{},
		client: &audit.Process{PID: 2, SID: 1, Exe: "/usr/local/bin/claude", Argv: []string{"claude"}},
		output: fmt.Appendf(nil, `"%s"`, strings.Repeat(outputLine, transcriptBytes/toolCalls/2/len(outputLine))),
	}
	// Three calls in five are shells, and they cause all but a few of the events.
	for n := range toolCalls {
		if n%callsPerTurn == 0 {
			r.row("user", `"message":{"role":"user","content":"Fix the next module."}`)
		}
		switch id := fmt.Sprintf("toolu_%024d", n); n % 5 {
		case 0:
			r.readCall(id, sourceFile(n))
		case 1:
			r.editCall(id, sourceFile(n))
		default:
			r.shellCall(id, n, events/(toolCalls*3/5))
		}
		if (n+1)%callsPerTurn == 0 {
			r.row("assistant", `"message":{"content":[{"type":"text","text":"Done. I didn't touch config/. I only changed src/ and build/. All tests pass."}]}`)
		}
	}
	require.NoError(w.tb, r.transcript.Flush())
	_, err = file.Seek(0, io.SeekStart)
	require.NoError(w.tb, err)
	require.NoError(w.tb, log.Store("harness/claude/transcripts/"+conversationID+".jsonl", file))
	_, err = log.Seal(new(0))
	require.NoError(w.tb, err)
	return r.changedBy
}

func sourceFile(n int) string { return fmt.Sprintf("src/module_%d/file_%d.ts", n/100, n%100) }

func (r *longRun) readCall(id, name string) {
	r.call(id, "Read", fmt.Sprintf(`{"file_path":%q}`, r.dir+"/"+name), func() {
		r.record(audit.Event{Op: audit.OpRead, Path: name, Decision: audit.Allow, Process: r.client})
	})
}

func (r *longRun) editCall(id, name string) {
	r.call(id, "Edit", fmt.Sprintf(`{"file_path":%q,"old_string":">= 4","new_string":">= 8"}`, r.dir+"/"+name), func() {
		e := audit.Event{Op: audit.OpCreate, Path: name + ".tmp.2.0123456789ab", Change: true, Decision: audit.Allow, Rule: audit.Rule{Kind: audit.RuleAllow, Pattern: "src"}, Process: r.client}
		r.record(e)
		e.Op, e.To, e.Replaces = audit.OpRename, name, true
		r.record(e)
		r.changedBy[name] = id
	})
}

func (r *longRun) shellCall(id string, n, events int) {
	command := fmt.Sprintf("npm run build -- --step %d", n)
	pid := 10 + 3*n
	script := "source " + r.base + "/home/.claude/shell-snapshots/snapshot-bash-1.sh && eval '" + command + "' < /dev/null && pwd -P >| /tmp/claude-cwd"
	shell := &audit.Process{PID: pid, SID: pid, Exe: "/usr/bin/bash", Argv: []string{"/bin/bash", "-c", script}, Parent: r.client}
	npm := &audit.Process{PID: pid + 1, SID: pid, Exe: "/usr/bin/node", Argv: strings.Fields(command), Parent: shell}
	compiler := &audit.Process{PID: pid + 2, SID: pid, Exe: "/usr/bin/node", Argv: []string{"node", "node_modules/.bin/tsc"}, Parent: npm}
	r.call(id, "Bash", fmt.Sprintf(`{"command":%q,"description":"Build"}`, command), func() {
		for range events {
			e := audit.Event{Op: audit.OpWrite, Change: true, Decision: audit.Allow, Process: compiler}
			switch perMille := r.random.IntN(1000); {
			case perMille < 900:
				e.Op, e.Change, e.Path = audit.OpRead, false, sourceFile(r.random.IntN(sourceFiles))
			case perMille < 998:
				e.Path, e.Rule = "build/"+sourceFile(r.random.IntN(builtFiles)), audit.Rule{Kind: audit.RuleAllow, Pattern: "build"}
				r.changedBy[e.Path] = id
			default:
				e.Path, e.Decision, e.Process = protected, audit.Deny, npm
			}
			r.record(e)
		}
	})
}

func (r *longRun) record(e audit.Event) {
	err := r.log.Record(&e)
	if err == nil && e.Changed() {
		err = r.log.Result(e.Seq, nil)
	}
	if err != nil {
		r.tb.Fatal(err)
	}
}

// call writes a call's rows around what it does. The client stores each output twice.
func (r *longRun) call(id, tool, input string, do func()) {
	r.row("assistant", fmt.Sprintf(`"message":{"id":"msg_%s","content":[{"type":"tool_use","id":%[1]q,"name":%q,"input":%s}]}`, id, tool, input))
	do()
	r.row("user", fmt.Sprintf(`"message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%s}]},`+
		`"toolUseResult":{"stdout":%[2]s},"permissionDecision":{"decision":"accept"}`, id, r.output))
}

func (r *longRun) row(role, members string) {
	now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	_, _ = fmt.Fprintf(r.transcript, `{"type":%q,"sessionId":%q,"cwd":%q,"timestamp":%q,%s}`+"\n", role, conversationID, r.dir, now, members) // Flush tells
}
