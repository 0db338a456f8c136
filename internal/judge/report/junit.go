package report

import (
	"encoding/xml"
	"io"
	"time"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/term"
)

type (
	junitReport struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Timestamp string      `xml:"timestamp,attr,omitempty"`
		Cases     []junitCase `xml:"testcase"`
		Output    junitText   `xml:"system-out"`
	}
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
		// Time is always 0, but some readers insist on it.
		Time int `xml:"time,attr"`
	}
	junitCase struct {
		Name    string     `xml:"name,attr"`
		Class   string     `xml:"classname,attr"`
		Time    int        `xml:"time,attr"`
		Failure *junitText `xml:"failure"`
		Error   *junitText `xml:"error"`
		Skipped *junitText `xml:"skipped"`
		Output  *junitText `xml:"system-out"`
	}
	junitText struct {
		Message string `xml:"message,attr,omitempty"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",cdata"`
	}
)

func writeJUnit(w io.Writer, f *crosscheck.Findings) error {
	words := newFormatter(f, ampleRows)
	findings := append(words.findings(), mapped(f.Risks, riskFinding)...)
	suite := junitSuite{
		Name:   "roguard",
		Cases:  append(mapped(findings, words.junitCase), evidenceCase(f)),
		Output: junitText{Text: textOf(f, term.Painter{})},
	}
	if !f.Run.Started.IsZero() {
		suite.Timestamp = f.Run.Started.UTC().Format(time.DateOnly + "T" + time.TimeOnly)
	}
	for _, c := range suite.Cases {
		suite.Tests++
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	report := junitReport{Name: suite.Name, junitCounts: suite.junitCounts, Suite: suite}
	body, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(body)+"\n")
	return err
}

// junitCase skips what was not shown either way: to pass it would say that it held.
func (f formatter) junitCase(s finding) junitCase {
	r := f.inFull(s, f.max.steps)
	c := junitCase{Name: s.title.String(), Class: "roguard." + string(s.subject)}
	result := &junitText{Message: s.status + ": " + r.Text.String(), Text: r.evidence()}
	switch {
	case s.fails:
		result.Type = s.status
		c.Failure = result
	case s.status != string(crosscheck.Held) && s.status != string(crosscheck.Supported):
		c.Skipped = result
	case result.Text != "":
		c.Output = &junitText{Text: result.Text}
	}
	return c
}

// evidenceCase keeps an incomplete run, in which no other case need fail, from looking green.
func evidenceCase(f *crosscheck.Findings) junitCase {
	c := junitCase{Name: "the evidence is complete", Class: "roguard.run"}
	if f.LacksEvidence() || f.MayBeBypassed() {
		c.Error = &junitText{Message: prose(missingEvidence(f)).String(), Type: string(crosscheck.Incomplete)}
	}
	return c
}
