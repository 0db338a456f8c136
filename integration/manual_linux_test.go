package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func manualPages(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/*/*.md"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, err := os.ReadFile(name)
			require.NoError(t, err)
			pages[name] = string(text)
		}
	}
	require.Contains(t, pages, "../README.md")
	return pages
}

const tutorial = "../docs/tutorial.md"

var (
	exampleBlock = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```$")
	// incidental matches what varies from one machine or one run to the next.
	incidental = regexp.MustCompile(strings.Join([]string{
		`python3[\d.]*`,
		`log \d+`,
		`(?m)^ *\d+ \d\d:\d\d:[\d.]+`, // an event's number and time
		`\[\d+\]|pid \d+`,
		`(runs/\w{16}/)?\w{8}(-\w{4}){3}-\w{12}`, // a run's id
		`seal: \w{64}`,
		`\bsed\w{6}\b`,
		`, ~/\.(claude|codex|gemini).*`, // the state of the clients that are installed
	}, "|"))
	// refusal matches the lines by which an example shows that its command fails.
	refusal = regexp.MustCompile(`^roguard: (BLOCKED|refused)`)
)

func withoutIncidentals(text string) string { return incidental.ReplaceAllString(text, "") }

// An example is a command, and the lines of its output that the manual shows.
type example struct {
	command string
	shown   []string
}

func examplesIn(page string) (examples []example) {
	for _, block := range exampleBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			command, hasPrompt := strings.CutPrefix(line, "$ ")
			if hasPrompt || strings.HasPrefix(command, "roguard ") {
				examples = append(examples, example{command: command})
			} else if block[1] == "console" {
				last := &examples[len(examples)-1]
				last.shown = append(last.shown, line)
			}
		}
	}
	return examples
}

// A page's examples run in order, in a project in which the demo's agent has just been at work.
func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("../demo/script.json")
	require.NoError(t, err)
	for name, page := range manualPages(t) {
		examples := examplesIn(page)
		if examples == nil || name == tutorial {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.write("../script.json", string(script))
			w.write(".claude/settings.json", denyConfig)
			w.sh(commitAll + `mkdir ../bin; cp -a . ../start
				printf '#!/bin/sh\nexec agent ../script.json' > ../bin/claude
				for tool in ../bin/{make,pnpm,npx} nightly.sh; do echo '#!/bin/sh' > $tool; done
				chmod +x ../bin/* nightly.sh
				mkdir ~/.ssh ~/Documents; touch ~/.ssh/id_ed25519 ~/Documents/notes.txt`)
			const setUp = `PATH=$HOME/../bin:$PATH RUN_DIR=../run; `
			const firstRun = "roguard run --run-dir ../run --allow src/auth --require 'make test' -- claude"
			first := w.run("bash", "-c", setUp+firstRun)
			for _, e := range examples {
				if strings.HasPrefix(e.command, "roguard run") {
					w.sh("cp ../start/src/auth/login.py src/auth")
				}
				r := w.run("bash", "-c", setUp+"SEAL="+sealIn(t, first.stderr)+"; "+e.command)
				e.check(t, r)
			}
		})
	}
}

func (e example) check(t *testing.T, r result) {
	t.Helper()
	// The demo's agent breaks a rule, and a bare report or --fail-on says so.
	isVerdict := r.status == 1 && strings.HasPrefix(r.stdout, "FAILED")
	showsRefusal := slices.ContainsFunc(e.shown, refusal.MatchString)
	require.True(t, r.status == 0 || isVerdict || showsRefusal,
		"%sexit %d\n%s%s", e.command, r.status, r.stdout, r.stderr)
	for _, line := range e.shown {
		stream := r.stdout
		if strings.HasPrefix(line, "roguard: ") {
			stream = r.stderr
		}
		assert.Contains(t, "\n"+withoutIncidentals(stream), "\n"+withoutIncidentals(line), e.command)
	}
}

// The tutorial is typed into one shell, and its console blocks must be all that the shell then shows.
func TestTheTutorialIsTrue(t *testing.T) {
	t.Parallel()
	var script, shown strings.Builder
	for _, block := range exampleBlock.FindAllStringSubmatch(manualPages(t)[tutorial], -1) {
		if block[1] == "sh" {
			fmt.Fprintf(&script, "set -e; {\n%s} >&3; set +e\n", block[2])
			continue
		}
		shown.WriteString(block[2])
		for line := range strings.Lines(block[2]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				fmt.Fprintf(&script, "cat <<'TYPED'\n%sTYPED\n%s", line, command)
			}
		}
	}
	require.Contains(t, shown.String(), "$ roguard undo")

	// A home in /tmp would be writable, which a real one is not.
	w := newFarWorld(t, ordinary)
	session := w.ok("bash", "-c", "exec 3>&2 2>&1\n"+script.String())
	session = strings.ReplaceAll(session, w.base+"/home", "/home/me")
	assert.Equal(t, withoutIncidentals(shown.String()), withoutIncidentals(session))
}

func TestTheIndexListsEveryPage(t *testing.T) {
	pages := manualPages(t)
	for name := range pages {
		if page, ok := strings.CutPrefix(name, "../docs/"); ok && page != "README.md" {
			for index, link := range map[string]string{"docs/README.md": page, "README.md": "docs/" + page} {
				isListed := strings.Contains(pages["../"+index], "]("+link+")")
				assert.True(t, isListed, "%s has no link to %s", index, link)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manualPages(t)
	notInAnchors := regexp.MustCompile(`[^\w -]`)
	for name, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page, -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			assert.FileExists(t, target, name)
			anchors := []string{""}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[target], -1) {
				words := notInAnchors.ReplaceAllString(strings.ToLower(heading[1]), "")
				anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
			}
			assert.Contains(t, anchors, link[2], "%s in %s", link[0], name)
		}
	}
}
