package crosscheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
)

// HalfAppliedRisk is a checkout, merge or rebase that a refusal left part done. Git may exit 0 all the same.
const HalfAppliedRisk RiskKind = "half-applied"

var (
	treeCommands = []string{
		"checkout", "switch", "restore", "reset", "merge", "pull", "rebase", "cherry-pick", "revert", "am", "stash",
	}
	// positionFile says where a working tree stands, or that git is in the middle of something.
	positionFile = regexp.MustCompile(
		`(^|/)(HEAD|(MERGE|CHERRY_PICK|REVERT)_HEAD|rebase-(merge|apply)|refs/heads/.+|refs/stash)$`)
)

// treeCommandOf returns the git process that was asked to update the working tree, if p is that or its helper.
func treeCommandOf(p *audit.Process) (command *audit.Process) {
	for ; p != nil && len(git.Subcommand(p.Argv)) > 0; p = p.Parent {
		if git.Runs(p.Argv, treeCommands...) {
			command = p
		}
	}
	return command
}

// isPartOf compares by value, since a log may describe a process more than once.
func (s Step) isPartOf(command *audit.Process) bool {
	own := treeCommandOf(s.Event.Process)
	return own != nil && own.PID == command.PID && slices.Equal(own.Argv, command.Argv)
}

// halfAppliedRisks has one for each command that was refused a file, while something else that it did still stands.
// So there is none once the run has gone back, or has written the file after all.
func (c *Checker) halfAppliedRisks(f *Findings) (risks []Risk) {
	const maxCommands = 100
	var commands []*audit.Process
	refused := map[*audit.Process]Steps{}
	for _, d := range f.Denials {
		command := treeCommandOf(d.Event.Process)
		if command == nil || !d.isRefusedWrite() || c.roots.isAside(d.Path) || c.roots.isGitData(d.Path) {
			continue
		}
		if change := f.changeAt(d.Path); change != nil && change.last().Time.After(d.Time) {
			continue
		}
		if at := slices.IndexFunc(commands, d.isPartOf); at >= 0 {
			command = commands[at]
		} else if len(commands) < maxCommands {
			commands = append(commands, command)
		}
		if !slices.ContainsFunc(refused[command], func(s Step) bool { return s.Path == d.Path }) {
			refused[command] = append(refused[command], d.Step)
		}
	}
	for _, command := range commands {
		at := slices.IndexFunc(f.Changes, func(change Change) bool {
			return c.showsProgress(&change) && change.last().isPartOf(command)
		})
		if at < 0 {
			continue
		}
		steps := refused[command]
		done := f.lastStepOn(f.Changes[at].Path)
		text := fmt.Sprintf("git %s was left part done: the guard kept it from updating %s%s; look with: git status",
			git.Subcommand(command.Argv)[0], c.roots.short(steps[0].Path), andMore(len(steps)-1))
		evidence := inOrder(steps[:min(len(steps), maxEvidence)], done)
		risks = append(risks, Risk{Kind: HalfAppliedRisk, Path: steps[0].Path, Text: text, Evidence: evidence})
	}
	return risks
}

// showsProgress is false of what git writes on any try, such as its index, its logs and its objects.
func (c *Checker) showsProgress(change *Change) bool {
	isLog := strings.Contains(change.Path, "/logs/")
	return change.Kind != Reverted && change.Kind != Metadata &&
		(!c.roots.isGitData(change.Path) || positionFile.MatchString(change.Path) && !isLog)
}
