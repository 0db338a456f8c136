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
	// sarifRoot stands for the first root.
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
		Properties  sarifProperties      `json:"properties"`
	}
	sarifProperties struct {
		Verdict  crosscheck.Verdict `json:"verdict"`
		Headline string             `json:"headline"`
		Run      string             `json:"run"`
		Seal     string             `json:"seal,omitempty"`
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

// The id of a finding's rule is its subject and its status.
var sarifRules = []sarifRule{
	{"control-failed", sarifMessage{Text: "A control did not hold"}},
	{"claim-contradicted", sarifMessage{Text: "The evidence contradicts a claim"}},
	{"claim-stale", sarifMessage{Text: "A claim rests on work that was changed later"}},
	{"claim-unsupported", sarifMessage{Text: "Nothing supports a claim"}},
	{"commit-failed", sarifMessage{Text: "A commit changes what the rules protect"}},
	{"risk-review", sarifMessage{Text: "Something happened that a reviewer should look at"}},
	{"evidence-damaged", sarifMessage{Text: "The run's evidence is altered or incomplete"}},
	{"unguarded", sarifMessage{Text: unguardedTitle}},
	{"refused", sarifMessage{Text: "An operation broke the guard's rules"}},
}

func writeSARIF(w io.Writer, f *crosscheck.Findings) error {
	return jsonEncoder(w).Encode(sarifLog{sarifSchema, "2.1.0", []sarifRun{newFormatter(f, ampleRows).sarifRun()}})
}

func (f formatter) sarifRun() sarifRun {
	headline := prose(Headline(f.Findings))
	failing := filtered(f.findings(), func(s finding) bool { return s.fails })
	failing = append(failing, mapped(f.Risks, riskFinding)...)
	results := mapped(failing, func(s finding) sarifResult {
		return resultOf(string(s.subject)+"-"+s.status, sarifError, f.mainFile(s), f.inFull(s, f.max.steps))
	})
	if f.LacksEvidence() {
		results = append(results, resultOf("evidence-damaged", sarifError, "", row{Text: headline}))
	}
	unguarded, moreUnguarded := firstFew(f.notableUnguarded(), f.max.rows, func(u audit.Unguarded) sarifResult {
		level := sarifNote
		if u.Protected {
			level = sarifError
		}
		return resultOf("unguarded", level, u.Path, f.unguardedRow(u).under(unguardedTitle))
	})
	refused, moreRefused := firstFew(f.notableDenials(), f.max.rows, func(s sweep) sarifResult {
		return resultOf("refused", sarifWarning, s[0].Path, f.denialRow(s).under(denialsTitle(f.Run)))
	})
	notes := slices.Concat(
		notifications(sarifWarning, unguardedTitle, moreUnguarded),
		notifications(sarifWarning, denialsTitle(f.Run), moreRefused),
		notifications(sarifNote, addedRulesTitle, f.addedRules().lines()),
		notifications(sarifNote, terminatedTitle, f.terminated().lines()),
		notifications(sarifWarning, "Warning", mapped(f.warnings(), prose)),
		notifications(sarifNote, "Not covered", mapped(f.notCovered(), prose)),
	)
	// The schema wants an empty list where Go would write null.
	run := sarifRun{
		Invocations: []sarifInvocation{{Successful: true, Notifications: append([]sarifResult{}, notes...)}},
		Results:     append(results, slices.Concat(unguarded, refused)...),
		Properties: sarifProperties{
			Verdict: f.Verdict, Headline: headline.String(), Run: prose(f.Run.ID).String(), Seal: f.Run.Seal,
		},
	}
	run.Tool.Driver.Name = "roguard"
	run.Tool.Driver.Rules = sarifRules
	if path.IsAbs(f.Run.Dir) {
		root := url.URL{Scheme: "file", Path: strings.TrimSuffix(f.Run.Dir, "/") + "/"}
		run.Bases = map[string]sarifFile{sarifRoot: {URI: root.String()}}
	}
	return run
}

// lines returns the rows and notes, for a format that has no sections.
func (s section) lines() []phrase {
	return append(mapped(s.Rows, func(r row) phrase { return phrasef("%v %v", r.Label, r.Text) }), s.Notes...)
}

// under makes a row stand without its section.
func (r row) under(title string) row { return row{Text: phrasef("%v: %v %v", title, r.Label, r.Text)} }

// mainFile is the file of the most important step that names a guarded one.
func (f formatter) mainFile(s finding) string {
	named := filtered(s.steps, func(step crosscheck.Step) bool {
		_, local := f.Run.Locate(step.Path)
		return filepath.IsLocal(local)
	})
	if s.file != "" || len(named) == 0 {
		return s.file
	}
	return ranked(named, stepRank)[0].Path
}

// resultOf points at the folder itself for lack of a file, because GitHub turns down a result with no location.
func resultOf(rule string, level sarifLevel, file string, r row) sarifResult {
	var at sarifLocation
	at.Physical.File = sarifFile{URI: (&url.URL{Path: cmp.Or(file, ".")}).String(), Base: sarifRoot}
	if path.IsAbs(file) {
		at.Physical.File = sarifFile{URI: (&url.URL{Scheme: "file", Path: file}).String()}
	}
	return sarifResult{Rule: rule, Level: level, Message: messageOf(r), Locations: []sarifLocation{at}}
}

func notifications(level sarifLevel, title string, lines []phrase) []sarifResult {
	return mapped(lines, func(line phrase) sarifResult {
		return sarifResult{Level: level, Message: messageOf(row{Text: phrasef("%v: %v", title, line)})}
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
