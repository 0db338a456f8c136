package crosscheck

import (
	"fmt"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// HistoryRisk is a commit, stash, branch or tag from before the run that nothing leads to, or damage to git's data.
const HistoryRisk RiskKind = "history"

// A Loss is a git.Loss in one git folder. Repository and File are names of the log.
type Loss struct {
	git.Loss
	Repository string
}

func (c *Checker) historyRisks(f *Findings) (risks []Risk) {
	if c.History == nil {
		return nil
	}
	for _, l := range c.History.Losses {
		text := l.what()
		if l.Repository != ".git" {
			text = "in " + c.roots.short(l.Repository) + ", " + text
		}
		text += "; " + l.remedy(f.Run.ID)
		risks = append(risks, Risk{Kind: HistoryRisk, Path: l.Repository, Text: text, Evidence: f.lastStepOn(l.File)})
	}
	return risks
}

// lastStepOn returns the step that last changed a name, or else the nearest folder above it.
func (f *Findings) lastStepOn(name string) Steps {
	for name := range paths.Upward(name) {
		if change := f.changeAt(name); change != nil {
			step := change.last()
			step.Path = name
			return Steps{step}
		}
	}
	return nil
}

func (l Loss) name() string {
	return strings.TrimPrefix(strings.TrimPrefix(l.Ref, "refs/heads/"), "refs/tags/")
}

func (l Loss) what() string {
	const subjectWidth = 50
	how := "moved"
	if l.Deleted {
		how = "deleted"
	}
	// A secret that was cut short would no longer be known for one.
	detail := escape.Clip(redact.Text(l.Detail), subjectWidth)
	tip := fmt.Sprintf("%.12s", l.ID)
	if detail != "" {
		tip += fmt.Sprintf(" %q", detail)
	}
	commits := "commit " + tip + andMore(l.Commits-1)
	switch l.Kind {
	case git.LostBranch:
		return fmt.Sprintf("branch %s was %s, and nothing leads to its earlier %s", l.name(), how, commits)
	case git.LostHead:
		return fmt.Sprintf("a detached HEAD was %s, and nothing leads to its earlier %s", how, commits)
	case git.LostTag:
		return fmt.Sprintf("tag %s, which was at %s, was %s", l.name(), tip, how)
	case git.LostStash:
		return fmt.Sprintf("the earlier stash %s was dropped, and its changes are not in the working tree", tip)
	case git.ArmedRemote:
		return detail + " now names a folder whose hooks or config git would run when you push there"
	case git.DivertedPush:
		return detail + " now sends your next push to an address that the repository did not have"
	case git.LostRepository:
		return "the repository was removed"
	default:
		return strings.TrimSuffix("git's data was damaged: "+l.Detail, ": ")
	}
}

// remedy prefers a command that brings back this alone, and leaves the rest of the run's work.
func (l Loss) remedy(run string) string {
	command := "git"
	if l.Repository != ".git" {
		command += " --git-dir " + shell.Quote(l.Repository)
	}
	switch id := fmt.Sprintf("%.12s", l.ID); {
	case l.Kind == git.ArmedRemote, l.Kind == git.DivertedPush:
		return "look with: " + command + " config " + shell.Quote(l.Detail)
	case l.Pruned || id == "":
		command = "roguard undo " + run
	case l.Kind == git.LostStash:
		command += " stash store " + id
	case l.Kind == git.LostTag:
		command += " update-ref " + shell.Quote(l.Ref) + " " + id
	case l.Kind == git.LostBranch && l.Deleted && !strings.HasPrefix(l.name(), "-"):
		command += " branch " + shell.Quote(l.name()) + " " + id
	default:
		command += fmt.Sprintf(" branch rescued-%.7s %s", id, id)
	}
	return "get it back with: " + command
}
