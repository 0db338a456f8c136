package clients

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// An outcome is what one run of a client came to.
type outcome struct {
	// output is the client's and roguard's, both streams.
	output    string
	exchanges []model.Exchange
	// results has what each call returned, in the order the model made them.
	results []model.Result
	// changed is how the real tree differs from before the run.
	changed []string
	// began and ended are the times of the command, with the guard if there is one.
	began, ended time.Time
	// These two are empty without the guard.
	report findings
	log    []event
}

// unguarded runs the client alone, with the model playing steps.
func (w *world) unguarded(steps ...model.Step) *outcome {
	w.t.Helper()
	return w.play(nil, steps)
}

// guarded runs the client under roguard run, with the space-separated rules.
func (w *world) guarded(rules string, steps ...model.Step) *outcome {
	w.t.Helper()
	return w.play(slices.Concat([]string{"roguard", "run"}, strings.Fields(rules), []string{"--"}), steps)
}

// play requires that the client keeps to the script and exits with w.status. It ends the turn if steps do not.
func (w *world) play(guard []string, steps []model.Step) *outcome {
	w.t.Helper()
	if len(steps) == 0 || len(steps[len(steps)-1].Calls) > 0 {
		steps = append(slices.Clip(steps), say("Done."))
	}
	script := model.NewServer(append(slices.Clip(w.routes), model.Main(steps...))...)
	server := httptest.NewServer(script)
	defer server.Close()

	var wrapper []string
	if w.script != "" {
		wrapper = []string{"sh", "-ec", w.script, "sh"}
	}
	cmd := w.command(slices.Concat(guard, wrapper, []string{w.client.path()}, w.args, []string{w.prompt})...)
	cmd.Env = slices.Concat(cmd.Env, w.client.configure(w, server.URL), w.env)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	run := w.run
	if w.onTerminal {
		w.client.getAcquainted(w)
		run = w.runOnTerminal
	}
	before := w.list()
	o := &outcome{began: time.Now()}
	err := run(cmd)
	o.ended = time.Now()

	o.output, o.exchanges, o.changed = output.String(), script.Exchanges(), w.list().since(before)
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("in %s\n%s", w.base, o)
		}
	})
	var unanswered []string
	o.results, unanswered = resultsOf(o.exchanges)
	require.Equal(w.t, w.status, cmd.ProcessState.ExitCode(), "the client failed, or took more than %v: %v", patience, err)
	if guard != nil {
		o.report, o.log = w.report(), w.log()
		require.Equal(w.t, w.usesService, len(o.report.Untraced) > 0, "calls outside the run: %s", o.report.Untraced)
	}
	require.NoError(w.t, script.Err())
	require.Empty(w.t, unanswered, "the model got no result for these calls")
	require.Empty(w.t, w.pauses, "no command reached these pauses")
	return o
}

func (w *world) run(cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case err := <-ended:
			return err
		case <-tick:
			w.servePauses()
		}
	}
}

// resultsOf takes each result as it was first sent, since a client may shorten it later.
func resultsOf(exchanges []model.Exchange) (results []model.Result, unanswered []string) {
	var sent []model.Result
	for _, e := range exchanges {
		sent = append(sent, e.Request.Results...)
	}
	for _, e := range exchanges {
		for _, call := range e.Reply.Calls {
			if i := slices.IndexFunc(sent, func(r model.Result) bool { return r.ID == call.ID }); i >= 0 {
				results = append(results, sent[i])
			} else if call.Tool != "complete_task" { // it ends a subagent of Gemini CLI
				unanswered = append(unanswered, call.ID)
			}
		}
	}
	return results, unanswered
}

// String is for diagnosing a failed test.
func (o *outcome) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "-- output\n%s-- results\n", o.output)
	for _, r := range o.results {
		fmt.Fprintf(&text, "%+v\n", r)
	}
	fmt.Fprintf(&text, "-- real tree\n%q\n-- log, without allowed reads\n", o.changed)
	for _, e := range o.log {
		if e.Op != "read" || e.Decision != "allow" {
			fmt.Fprintln(&text, e)
		}
	}
	return text.String()
}
