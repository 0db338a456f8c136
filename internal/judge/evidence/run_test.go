package evidence

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/policy"
)

// A fakeRun writes a log and Claude Code's transcripts, with neither a mount nor a client.
type fakeRun struct {
	t         *testing.T
	dir, home string
	rules     *policy.Policy
	start     *Start
	log       *audit.Writer
	checks    []audit.Check
	nextPID   int
}

func newFakeRun(t *testing.T) *fakeRun {
	t.Helper()
	rules, err := policy.Load(t.TempDir(), policy.Options{Allow: []string{"."}, DenyRead: []string{"secret.json"}})
	require.NoError(t, err)
	r := &fakeRun{t: t, dir: rules.Dir(), home: t.TempDir(), rules: rules, nextPID: 10}
	t.Setenv("HOME", r.home)
	for _, c := range registry.All() {
		if variable := c.Variables.Moving(); variable != "" {
			t.Setenv(variable, "")
		}
	}
	return r
}

func (r *fakeRun) write(name, content string) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(r.t, os.WriteFile(name, []byte(content), 0o700))
}

func (r *fakeRun) begin(command ...string) {
	r.t.Helper()
	r.start = Snapshot(r.dir, command)
	var err error
	header := audit.Header{Dir: r.dir, Mountpoint: r.dir, Tier: audit.TierNamespace, Command: command}
	r.log, err = audit.Create(r.t.TempDir(), header)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = r.log.Close() })
	r.t.Cleanup(r.start.Follow(r.log).Close)
	require.NoError(r.t, r.start.StoreSettings(r.log))
}

func (r *fakeRun) process(argv ...string) *audit.Process {
	r.nextPID++
	return &audit.Process{PID: r.nextPID, SID: r.nextPID, Argv: argv}
}

func (r *fakeRun) create(by *audit.Process, name string) {
	r.t.Helper()
	e := audit.Event{Op: audit.OpCreate, Path: name, Change: true, Decision: audit.Allow, Process: by}
	require.NoError(r.t, r.log.Record(&e))
	require.NoError(r.t, r.log.Result(e.Seq, nil))
}

// A conversation is one prompt and one call, which writes the file of its id's name.
type conversation struct {
	id, prompt string
	// by is nil if the log shows nothing of the call. home is "" for the usual one.
	by   *audit.Process
	home string
	// command is "" for a call of the Write tool.
	command string
}

// hold returns the transcript's path.
func (r *fakeRun) hold(c conversation) string {
	r.t.Helper()
	var rows strings.Builder
	row := func(role, content string) {
		fmt.Fprintf(&rows, `{"type":%q,"sessionId":%q,"cwd":%q,"timestamp":%q,"message":{"content":%s}}`+"\n",
			role, c.id, r.dir, time.Now().Format(time.RFC3339Nano), content)
	}
	row("user", fmt.Sprintf("%q", c.prompt))
	tool := fmt.Sprintf(`"name":"Write","input":{"file_path":%q}`, c.id)
	if c.command != "" {
		tool = fmt.Sprintf(`"name":"Bash","input":{"command":%q}`, c.command)
	}
	row("assistant", fmt.Sprintf(`[{"type":"tool_use","id":"call-%s",%s}]`, c.id, tool))
	if c.by != nil {
		r.create(c.by, c.id)
	}
	row("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"call-%s","content":"ok"}]`, c.id))
	if c.home == "" {
		c.home = r.home
	}
	project := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(r.dir, "-")
	file := filepath.Join(c.home, ".claude/projects", project, c.id+".jsonl")
	r.write(file, rows.String())
	return file
}

// end returns the findings at the run's end, which must be those of a later report.
func (r *fakeRun) end() *crosscheck.Findings {
	r.t.Helper()
	r.start.StoreEnd(r.log, policy.NewAuthority(r.rules, r.log), r.checks)
	_, err := r.log.Seal(new(0))
	require.NoError(r.t, err)
	atEnd, err := r.start.Judge()
	require.NoError(r.t, err)
	later := r.judge(Options{})
	require.Equal(r.t, gist(later), gist(atEnd))
	return atEnd
}

func (r *fakeRun) judge(options Options) *crosscheck.Findings {
	r.t.Helper()
	findings, err := Judge(r.log.Folder(), options)
	require.NoError(r.t, err)
	return findings
}

func gist(f *crosscheck.Findings) []string {
	lines := append([]string{string(f.Verdict), f.Run.Seal}, f.Warnings...)
	for _, c := range f.Controls {
		lines = append(lines, fmt.Sprint(c.Text, " ", c.Status))
	}
	return lines
}

func statusOf(f *crosscheck.Findings, control string) crosscheck.ControlStatus {
	for _, c := range f.Controls {
		if c.Text == control {
			return c.Status
		}
	}
	return ""
}

// storedTranscripts returns them as FOLDER/ID.
func storedTranscripts(f *crosscheck.Findings) (names []string) {
	for _, file := range f.Run.Files {
		if folder, name, found := strings.Cut(file, "/transcripts/"); found {
			names = append(names, path.Base(folder)+"/"+strings.TrimSuffix(name, ".jsonl"))
		}
	}
	return names
}

func denying(name string) string { return `{"permissions": {"deny": ["Edit(` + name + `)"]}}` }
