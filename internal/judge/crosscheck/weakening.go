package crosscheck

import (
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/internal/judge/weakening"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// The risks that make a pass mean less than it did.
const (
	TestsWeakened RiskKind = "tests-weakened"
	CheckChanged  RiskKind = "check-changed"
)

// Weakening is what a comparison of the run's files, before and after, has found.
type Weakening struct {
	Tests, Checks []weakening.Finding
	// Edited are the other files whose old tests were changed.
	Edited []weakening.Edit
}

// AddWeakening may be called once, after the last event and before Finish. Its risks are listed first.
func (c *Checker) AddWeakening(w Weakening) {
	find := atEnd(func(f *Findings) []Risk { return c.weakeningRisks(f, w) })
	c.finders = append([]riskFinder{find}, c.finders...)
}

// maxFileRisks is how many risks one kind may take. The last stands for all the remaining files.
const maxFileRisks = 4

func (f *Findings) fileRisks(kind RiskKind, found []weakening.Finding) (risks []Risk) {
	for i, one := range found {
		risk := Risk{Kind: kind, Path: one.Path, Text: paths.Tilde(one.Path, f.Run.Home) + " " + one.Text}
		names := []string{one.Path}
		if i == maxFileRisks-1 && len(found) > maxFileRisks {
			tests := 0
			names = nil
			for _, other := range found[i:] {
				names = append(names, other.Path)
				tests += other.Tests
			}
			risk.Path = folderOf(names)
			risk.Text = fmt.Sprintf("%d more files changed a check (%s)", len(names), lists.Abbreviate(names, 2))
			if kind == TestsWeakened {
				risk.Text = fmt.Sprintf("%d more files had tests removed, skipped or thinned, %d in all (%s)",
					len(names), tests, lists.Abbreviate(names, 2))
			}
		}
		risk.Text += seeDiff(risk.Path)
		for _, name := range names {
			risk.Evidence.addChangesOf(f, name)
		}
		if risks = append(risks, risk); len(risks) == maxFileRisks {
			break
		}
	}
	return risks
}

// folderOf returns the one name, or else the folder that holds them all. It is "" if there is no such folder.
func folderOf(names []string) string {
	folder := names[0]
	for _, name := range names[1:] {
		if path.IsAbs(name) != path.IsAbs(folder) {
			return ""
		}
		for !paths.Within(name, folder) && folder != paths.Dir(folder) {
			folder = paths.Dir(folder)
		}
	}
	return folder
}

func seeDiff(name string) string {
	switch {
	case name == "" || name == ".":
		return "; see `roguard diff`"
	case name[0] == '-':
		name = "./" + name
	}
	return "; see `roguard diff " + shell.Quote(name) + "`"
}

// addChangesOf takes the steps that changed a file, or that moved it or a folder above it away.
func (steps *Steps) addChangesOf(f *Findings, name string) {
	if steps.count(Landed) == maxEvidence {
		return
	}
	change := f.changeAt(name)
	for i := 0; change == nil && i < len(f.Changes); i++ {
		if other := &f.Changes[i]; other.From != "" && paths.Within(name, other.From) {
			change = other
		}
	}
	if change != nil {
		for _, step := range change.Steps {
			step.Path = name
			steps.add(step)
		}
	}
}

// weakeningRisks also withdraws the credit of the requirements that passed.
func (c *Checker) weakeningRisks(f *Findings, w Weakening) []Risk {
	risks := slices.Concat(
		f.fileRisks(TestsWeakened, w.Tests), c.passesByTestsAlone(f, w.Edited), f.fileRisks(CheckChanged, w.Checks))
	if len(risks) == 0 {
		return nil
	}
	for i, control := range f.Controls {
		if control.Source == RequirementSource && !shell.IsPlain(control.Text) {
			f.Controls[i] = control.weakened("it passed, but the run changed the tests or the check; see the risks")
		}
	}
	return risks
}
