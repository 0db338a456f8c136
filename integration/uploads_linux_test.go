package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// privateTexts stand for the transcript, a file's old and new content, a staged file, and a command's secret.
var privateTexts = []string{"only said", "old content", "new content", "staged content", canary}

// privateRun uses the action for a run whose folder has each of privateTexts.
func privateRun(t *testing.T) (*world, jobResult) {
	t.Helper()
	w := newRunner(t)
	w.sh(`mkdir ~/.claude; echo old content > src/.env; echo new content > ../new; echo staged content > ../staged`)
	w.write("../script.json", `[{"say": "This is only said."}, {"tool": "Bash", "input": {"command":
		"cp ../new src/.env; cp ../staged config/sedAbC123; : mysql -pc0ffeec0de; touch refused"}}]`)
	got := w.startAction(inputs{"command": "agent ../script.json", "allow": "src/.env\nconfig/other"}).end()
	require.Equal(t, "blocked", got.outputs["verdict"], got.log)
	for _, text := range privateTexts {
		require.Zero(t, w.run("grep", "-rqF", text, got.outputs["run-dir"]).status, "the run's folder has no %q", text)
	}
	return w, got
}

// holdsOnlyReports checks files and folders that are to be uploaded.
func (w *world) holdsOnlyReports(names ...string) {
	w.tb.Helper()
	require.NotEmpty(w.tb, names)
	for _, name := range names {
		content := w.ok("find", "-L", name, "-type", "f", "-exec", "cat", "{}", "+")
		assert.Contains(w.tb, content, "refused", "%s does not tell of the run", name)
		for _, text := range privateTexts {
			assert.NotContains(w.tb, content, text, name)
		}
	}
}

func readYAML[T any](t *testing.T, name string) (parsed T) {
	t.Helper()
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &parsed))
	return parsed
}

type workflowStep struct {
	Uses string
	With struct{ Path string }
}

// uploadedBy returns the paths that the steps upload, which must all be outputs of the action.
func uploadedBy(t *testing.T, steps []workflowStep, outputs map[string]string) (names []string) {
	t.Helper()
	for _, step := range steps {
		if strings.Contains(step.Uses, "upload") {
			output := regexp.MustCompile(`^\$\{\{ steps\.guard\.outputs\.([\w-]+) }}(\S*)$`).FindStringSubmatch(step.With.Path)
			require.NotNil(t, output, "nothing checks what is in %s", step.With.Path)
			names = append(names, outputs[output[1]]+output[2])
		}
	}
	return names
}

func TestGitHubExampleUploadsNothingPrivate(t *testing.T) {
	w, got := privateRun(t)
	workflow := readYAML[struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}](t, "../examples/github/nightly.yml")
	require.NotEmpty(t, workflow.Jobs)
	for _, job := range workflow.Jobs {
		w.holdsOnlyReports(uploadedBy(t, job.Steps, got.outputs)...)
	}
	w.holdsOnlyReports("../temp/GITHUB_STEP_SUMMARY")
	assert.Equal(t, "report.json\nreport.md\nreport.sarif\nreport.xml\n", w.ok("ls", got.outputs["reports"]))
}

func TestGitLabExampleUploadsNothingPrivate(t *testing.T) {
	w, got := privateRun(t)
	jobs := readYAML[map[string]struct {
		AfterScript []string `yaml:"after_script"`
		Artifacts   struct {
			Paths   []string
			Reports map[string]string
		}
	}](t, "../examples/gitlab/gitlab-ci.yml")
	require.NotEmpty(t, jobs)
	for _, job := range jobs {
		w.sh(strings.ReplaceAll(strings.Join(job.AfterScript, "\n"), "/var/tmp/roguard-run", got.outputs["run-dir"]))
		w.holdsOnlyReports(job.Artifacts.Paths...)
		w.holdsOnlyReports(job.Artifacts.Reports["junit"])
	}
}

func TestManualUploadsNothingPrivate(t *testing.T) {
	w, got := privateRun(t)
	pages := manualPages(t)
	var steps []workflowStep
	for _, page := range pages {
		for _, block := range regexp.MustCompile("(?ms)^```yaml\n(- .*?)^```$").FindAllStringSubmatch(page, -1) {
			var more []workflowStep
			require.NoError(t, yaml.Unmarshal([]byte(block[1]), &more))
			steps = append(steps, more...)
		}
	}
	w.holdsOnlyReports(uploadedBy(t, steps, got.outputs)...)

	_, section, _ := strings.Cut(pages["../docs/ci.md"], "\n## What to upload\n")
	section, _, _ = strings.Cut(section, "\n## ")
	w.sh("mkdir ../upload")
	for _, e := range examplesIn(section) {
		w.sh("cd ../upload; RUN_DIR=" + got.outputs["run-dir"] + " SEAL=" + got.outputs["seal"] + "; " + e.command)
	}
	w.holdsOnlyReports("../upload")
}
