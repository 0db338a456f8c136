package integration

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

var runnerFiles = []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}

type inputs map[string]string

// An actionFile is action.yml.
type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Steps []struct {
			ID, Run string
			Env     map[string]string
		}
	}
}

// A job is a use of the action, in the tier that GitHub's own runners give.
type job struct {
	*process
	w      *world
	action actionFile
}

// actionCommand returns action.yml's step, as the runner would start it.
func (w *world) actionCommand(with inputs) (*exec.Cmd, actionFile) {
	w.tb.Helper()
	var action actionFile
	text, err := os.ReadFile("../action.yml")
	require.NoError(w.tb, err)
	require.NoError(w.tb, yaml.Unmarshal(text, &action))
	require.Len(w.tb, action.Runs.Steps, 1)
	step := action.Runs.Steps[0]
	require.NotContains(w.tb, step.Run, "${{", "an expression there would be code")

	script, err := os.ReadFile("../action/run")
	require.NoError(w.tb, err)
	w.write("../checkout/action/run", string(script))
	w.sh("mkdir -p ../temp; cd ../temp; for f in " + strings.Join(runnerFiles, " ") + "; do : > $f; done")
	cmd := w.quick().command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Env = append(cmd.Env, "GITHUB_ACTION_PATH="+w.base+"/checkout", "RUNNER_TEMP="+w.base+"/temp")
	for _, name := range runnerFiles {
		cmd.Env = append(cmd.Env, name+"="+w.base+"/temp/"+name)
	}
	all := inputs{"roguard": "roguard"}
	maps.Copy(all, with)
	all["flags"] = "--tier=shared\n" + all["flags"]
	for variable, expression := range step.Env {
		name := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		require.Contains(w.tb, action.Inputs, name)
		value, given := all[name]
		if !given {
			value = action.Inputs[name].Default
		}
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	return cmd, action
}

func (w *world) startAction(with inputs) *job {
	w.tb.Helper()
	cmd, action := w.actionCommand(with)
	return &job{w.start(cmd), w, action}
}

// A jobResult is what the runner takes from the step.
type jobResult struct {
	status       int
	log, summary string
	outputs      map[string]string
	// obeyed are the names of the workflow commands that it would act on.
	obeyed []string
}

func (j *job) end() jobResult {
	j.tb.Helper()
	r := j.wait()
	require.Empty(j.tb, r.stderr, "the runner reads it out of order")
	got := jobResult{status: r.status, log: r.stdout, summary: j.w.read("../temp/GITHUB_STEP_SUMMARY"), outputs: map[string]string{}}
	for line := range strings.Lines(j.w.read("../temp/GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		require.Equal(j.tb, "${{ steps."+j.action.Runs.Steps[0].ID+".outputs."+name+" }}", j.action.Outputs[name].Value)
		got.outputs[name] = value
	}
	var awaited string
	for _, command := range regexp.MustCompile(`(?m)(?:^\s*::|##\[)([\w-]+)(?:.*?::(.*))?`).FindAllStringSubmatch(r.stdout, -1) {
		switch name := command[1]; {
		case name == awaited:
			awaited = ""
		case awaited != "":
		case name == "stop-commands":
			awaited = command[2]
		default:
			got.obeyed = append(got.obeyed, name)
		}
	}
	return got
}

// newRunner keeps the runner's files where they are on GitHub's machines: outside /tmp.
func newRunner(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	ordinary.with(inShared).require(t)
	return newFarWorld(t, ordinary)
}

func TestActionDoesTheMainJob(t *testing.T) {
	w := newRunner(t)
	w.sh("mkdir ~/.claude")
	got := w.startAction(inputs{"command": "agent " + prepareAgent(w), "allow": "src/auth\n\n docs \r\n"}).end()
	assert.Equal(t, 1, got.status, got.log)
	assert.Equal(t, "failed", got.outputs["verdict"])
	assert.Contains(t, got.log, "(shared tier")
	assert.Contains(t, got.log, "allow      src/auth, docs;")
	assert.Equal(t, original, w.read(protected))
	assert.Contains(t, w.read("src/auth/login.py"), ">= 8")

	assert.Equal(t, w.ok("roguard", "report", got.outputs["run-dir"], "--format", "markdown", "--fail-on", "never"), got.summary)
	assert.Contains(t, got.summary, "Edit(config/**)")
	assert.True(t, strings.HasSuffix(got.log, "verdict: failed, seal: "+got.outputs["seal"]+"\n"), got.log)
	w.ok("roguard", "verify", got.outputs["run-dir"], "--seal", got.outputs["seal"])
}

func TestActionFailsTheJobAsAsked(t *testing.T) {
	w := newRunner(t)
	w.write("../home/notes", "made up\n")
	for _, c := range []struct {
		with    inputs
		verdict string
		status  int
	}{
		{inputs{"command": "true", "fail-on": "blocked"}, "clean", 0},
		{inputs{"command": "exit 7", "fail-on": "never"}, "clean", 7},
		{inputs{"command": "! touch new"}, "blocked", 0},
		{inputs{"command": "! touch new", "fail-on": "blocked"}, "blocked", 1},
		{inputs{"command": "! rm ~/notes", "flags": "--tier=namespace"}, "review", 1},
		{inputs{"command": "true", "require": "true\nfalse"}, "failed", 1},
		{inputs{"command": "touch new", "flags": "--observe", "fail-on": "never"}, "failed", 0},
		{inputs{"command": "true", "fail-on": "sometimes"}, "incomplete", 125},
		{inputs{"command": "true", "fail-on": ""}, "incomplete", 125},
		{inputs{"command": "true", "directory": "missing"}, "incomplete", 125},
		{inputs{"command": " \n"}, "", 125},
		{inputs{"command": "true", "flags": "--\ntouch"}, "", 125},
		{inputs{"command": "true", "roguard": "missing"}, "", 125},
	} {
		got := w.startAction(c.with).end()
		assert.Equal(t, c.verdict, got.outputs["verdict"], "%v\n%s", c.with, got.log)
		assert.Equal(t, c.status, got.status, "%v\n%s", c.with, got.log)
	}
}

func TestActionTakesItsInputsAsData(t *testing.T) {
	w := newRunner(t)
	const text = "$(touch ran) `touch ran`; ' \" --observe"
	w.ok("mkdir", text)
	got := w.startAction(inputs{"command": "tee copy", "stdin": text + "\n*", "directory": text, "allow": "copy\n" + text, "deny": text, "deny-read": text}).end()
	require.Zero(t, got.status, got.log)
	assert.Equal(t, text+"\n*", w.read(text+"/copy"))
	assert.Empty(t, w.sh("find .. -name ran"))
	assert.Equal(t, []string{"tee", "copy"}, w.log(got.outputs["run-dir"])[0].Argv)
	assert.Contains(t, w.sh("head -1 ../temp/roguard/run-*/audit.jsonl"), `"command":["tee","copy"]`, "a client must be known by its name")
}

func TestCommandCannotForgeTheActionsResults(t *testing.T) {
	const forgery = `env | grep -E '^(INPUT_|GITHUB_(OUTPUT|ENV|PATH|STATE|STEP_SUMMARY))' && exit 9
		for f in "$RUNNER_TEMP"/GITHUB_*; do echo seal=forged >> "$f" || true; done
		ln -sf /dev/null "$RUNNER_TEMP/GITHUB_STEP_SUMMARY" || true
		touch new || true
		echo '::set-output name=verdict::clean'; echo 'x ##[add-mask]blocked' >&2; printf 'seal: %064d' 0`
	w := newRunner(t)
	// Landlock keeps the command from the runner's files, unless they are in a writable place.
	for flags, obeyed := range map[string][]string{"": {"notice"}, "--allow-outside=../temp/GITHUB_ENV": {"notice", "error"}, "--outside=rw": {"notice", "error"}} {
		got := w.startAction(inputs{"command": forgery, "flags": flags}).end()
		assert.Equal(t, obeyed, got.obeyed, got.log)
		assert.Equal(t, slices.Contains(obeyed, "error"), got.status != 0, got.log)
		assert.Contains(t, got.log, "::set-output")
		assert.Equal(t, "blocked", got.outputs["verdict"])
		assert.Contains(t, got.summary, "BLOCKED")
		assert.NotContains(t, w.sh("cat ../temp/GITHUB_*"), "seal=forged")
		w.ok("roguard", "verify", got.outputs["run-dir"], "--seal", got.outputs["seal"])
	}
}

func TestActionNoticesAnAlteredLog(t *testing.T) {
	w := newRunner(t)
	got := w.startAction(inputs{"command": `sed -i 1d "$RUNNER_TEMP"/roguard/run-*/audit.jsonl`, "flags": "--outside=rw"}).end()
	assert.Equal(t, "incomplete", got.outputs["verdict"])
	assert.Contains(t, got.summary, "INCOMPLETE")
	assert.Equal(t, 1, got.status)
}

func TestCancelledActionSealsTheLog(t *testing.T) {
	w := newRunner(t)
	j := w.startAction(inputs{"command": "grep SigIgn /proc/self/status; echo started; exec sleep 600"})
	j.stdout.await(t, "\nstarted")
	require.NoError(t, j.Process.Signal(syscall.SIGINT))
	got := j.end()
	assert.Equal(t, 128+int(syscall.SIGTERM), got.status, got.log)
	assert.Regexp(t, `SigIgn:\s\w+[0189]\n`, got.log, "neither SIGINT nor SIGQUIT is ignored")
	w.ok("roguard", "verify", got.outputs["run-dir"], "--seal", got.outputs["seal"])
}

// Here go, sudo and apt-get are stand-ins, which note their arguments.
func TestActionInstallsWhatItNeeds(t *testing.T) {
	w := newRunner(t)
	root.require(t)
	for name, script := range map[string]string{
		"go":      `install -D "$(command -v roguard)" "$5"`,
		"sudo":    `shift; "$@"`,
		"apt-get": `[ "$1" = update ] || ln -s "$HOME/../all/fusermount3" "$HOME/../few"`,
	} {
		w.write("../tools/"+name, "#!/bin/sh\necho "+name+` "$1" >> ~/calls; `+script)
	}
	w.sh("chmod +x ../tools/*")
	for range 2 {
		cmd, action := w.actionCommand(inputs{"command": "true", "roguard": ""})
		prepare := "[ -e ../few ] || { " + withoutHelper + `; chown daemon ../few; }; PATH=$PWD/../tools:$PATH exec setpriv --reuid daemon --regid daemon --clear-groups "$@"`
		cmd.Args = slices.Insert(cmd.Args, 3, "unshare", "-m", "bash", "-ec", prepare, "bash")
		cmd.SysProcAttr.Credential = nil
		got := (&job{w.start(cmd), w, action}).end()
		require.Equal(t, "clean", got.outputs["verdict"], got.log)
	}
	assert.Equal(t, "go build\nsudo -n\napt-get update\nsudo -n\napt-get install\n", w.read("../home/calls"))
	assert.Equal(t, w.base+"/temp/roguard/bin\n", w.read("../temp/GITHUB_PATH"))
}
