package report

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

const (
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	// sarifRoot stands for the guarded folder.
	sarifRoot = "SRCROOT"
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation    `json:"invocations"`
		Bases       map[string]sarifFile `json:"originalUriBaseIds,omitempty"`
		Results     []sarifResult        `json:"results"`
		Properties  struct {
			Verdict  crosscheck.Verdict `json:"verdict"`
			Headline string             `json:"headline"`
			Run      string             `json:"run"`
			Seal     string             `json:"seal,omitempty"`
		} `json:"properties"`
	}
	sarifRule struct {
		ID          string       `json:"id"`
		Description sarifMessage `json:"shortDescription"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications"`
	}
	// A notification is a result with neither a rule nor a location.
	sarifResult struct {
		Rule      string          `json:"ruleId,omitempty"`
		Level     sarifLevel      `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifMessage struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			File sarifFile `json:"artifactLocation"`
		} `json:"physicalLocation"`
	}
	sarifFile struct {
		URI  string `json:"uri"`
		Base string `json:"uriBaseId,omitempty"`
	}
	sarifLevel string
)

const (
	sarifError   sarifLevel = "error"
	sarifWarning sarifLevel = "warning"
	sarifNote    sarifLevel = "note"
)

// The id of a story's rule is its subject and its status.
var sarifRules = []sarifRule{
	{"control-failed", sarifMessage{Text: "A control did not hold"}},
	{"claim-contradicted", sarifMessage{Text: "The evidence contradicts a claim"}},
	{"claim-stale", sarifMessage{Text: "A claim rests on work that was changed later"}},
	{"claim-unsupported", sarifMessage{Text: "Nothing supports a claim"}},
	{"commit-failed", sarifMessage{Text: "A commit changes what the rules protect"}},
	{"evidence-damaged", sarifMessage{Text: "The run's evidence is altered or incomplete"}},
	{"unguarded", sarifMessage{Text: unguardedTitle}},
	{"refused", sarifMessage{Text: "An operation broke the guard's rules"}},
}

func writeSARIF(w io.Writer, f *crosscheck.Findings) error {
	t := teller{f, roomFor(ampleRows)}
	var run sarifRun
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "roguard", sarifRules
	about := &run.Properties
	about.Verdict, about.Headline, about.Run, about.Seal = f.Verdict, prose(Headline(f)).String(), prose(f.Run.ID).String(), f.Run.Seal
	if path.IsAbs(f.Run.Dir) {
		run.Bases = map[string]sarifFile{sarifRoot: {URI: (&url.URL{Scheme: "file", Path: strings.TrimSuffix(f.Run.Dir, "/") + "/"}).String()}}
	}
	run.Results = mapped(only(t.stories(), func(s story) bool { return s.fails }), func(s story) sarifResult {
		return resultOf(string(s.subject)+"-"+s.status, sarifError, s.mainFile(), t.inFull(s, t.room.steps))
	})
	if f.LacksEvidence() {
		run.Results = append(run.Results, resultOf("evidence-damaged", sarifError, "", row{Text: prose(Headline(f))}))
	}
	unguarded, moreUnguarded := first(t.notableUnguarded(), t.room.rows, func(u audit.Unguarded) sarifResult {
		level := sarifNote
		if u.Protected {
			level = sarifError
		}
		return resultOf("unguarded", level, u.Path, unguardedRow(u).under(unguardedTitle))
	})
	refused, moreRefused := first(t.notableDenials(), t.room.rows, func(d crosscheck.Denial) sarifResult {
		return resultOf("refused", sarifWarning, d.Path, t.denialRow(d).under(t.denialsTitle()))
	})
	run.Results = append([]sarifResult{}, slices.Concat(run.Results, unguarded, refused)...)
	run.Invocations = []sarifInvocation{{Successful: true, Notifications: append([]sarifResult{}, slices.Concat(
		notifications(sarifWarning, unguardedTitle, moreUnguarded), notifications(sarifWarning, t.denialsTitle(), moreRefused),
		notifications(sarifNote, terminatedTitle, t.terminated().lines()),
		notifications(sarifWarning, "Warning", mapped(t.warnings(), prose)), notifications(sarifNote, "Not covered", mapped(f.NotCovered, prose)),
	)...)}}
	return jsonEncoder(w).Encode(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

// under makes a row stand without its section.
func (r row) under(title string) row { return row{Text: say("%v: %v %v", title, r.Label, r.Text)} }

// mainFile is the file of the weightiest step that names one.
func (s story) mainFile() string {
	named := only(s.steps, func(step crosscheck.Step) bool { return filepath.IsLocal(step.Path) })
	if s.file != "" || len(named) == 0 {
		return s.file
	}
	return ranked(named, weight)[0].Path
}

// resultOf points at the folder itself for lack of a file, because GitHub turns down a result with no location.
func resultOf(rule string, level sarifLevel, file string, r row) sarifResult {
	var at sarifLocation
	at.Physical.File = sarifFile{URI: (&url.URL{Path: cmp.Or(file, ".")}).String(), Base: sarifRoot}
	return sarifResult{Rule: rule, Level: level, Message: messageOf(r), Locations: []sarifLocation{at}}
}

func notifications(level sarifLevel, title string, lines []phrase) []sarifResult {
	return mapped(lines, func(line phrase) sarifResult {
		return sarifResult{Level: level, Message: messageOf(row{Text: say("%v: %v", title, line)})}
	})
}

// messageOf escapes what SARIF gives a meaning even in plain text: {0} and [a](link).
func messageOf(r row) sarifMessage {
	text := strings.TrimSuffix(strings.TrimPrefix(r.Label+": ", ": ")+r.Text.String()+"\n"+r.evidence(), "\n")
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	braces := strings.NewReplacer("{", "{{", "}", "}}")
	return sarifMessage{Text: braces.Replace(text), Markdown: braces.Replace(r.markdown())}
}
