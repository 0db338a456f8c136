package crosscheck

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// IgnoredRisk is a file that may change what runs, and that was allowed only because git ignores it.
// No rule of the user's names it, and no `git diff` will show it.
const IgnoredRisk RiskKind = "ignored"

// textWriters are the programs with which a command line writes text of its own.
var textWriters = strings.Fields("sh bash dash zsh cat tee sed")

// ignoredRisks has one for each such file that is still there.
func (c *Checker) ignoredRisks(f *Findings) (risks []Risk) {
	const maxRisks = 100
	for i := range f.Changes {
		change := &f.Changes[i]
		stays := change.Kind == Created || change.Kind == Modified || change.Kind == Renamed
		if !stays || change.Folder || change.Routine || !f.isThereByIgnoring(change.Path) {
			continue
		}
		if why := c.whyItMatters(change); why != "" && len(risks) < maxRisks {
			text := fmt.Sprintf("%s %s, and git ignores it; look at it, or remove it", c.roots.short(change.Path), why)
			evidence := Steps{change.last()}
			risks = append(risks, Risk{Kind: IgnoredRisk, Path: change.Path, Text: text, Evidence: evidence})
		}
	}
	return risks
}

// isThereByIgnoring goes by the steps at the file's last name. One that has none came with a folder above it.
func (f *Findings) isThereByIgnoring(name string) bool {
	for name := range paths.Upward(name) {
		var rules []audit.Rule
		for _, s := range cmp.Or(f.changeAt(name), &Change{}).Steps {
			if e := s.Event; cmp.Or(e.To, e.Path) == name || slices.Contains(e.Aliases, name) {
				rules = append(rules, e.Rule)
			}
		}
		if rules != nil {
			return slices.ContainsFunc(rules, toolchain.IsAuto)
		}
	}
	return false
}

// whyItMatters returns "" for what tools leave behind, and for a scratch file that nothing runs unasked.
func (c *Checker) whyItMatters(change *Change) string {
	folder, name := paths.Split(change.Path)
	target := change.last().Event.LinkTarget
	switch {
	case toolchain.IsCode(name) && !toolchain.InScratchFolder(folder) && slices.ContainsFunc(change.Steps, isByHand):
		return "is code that was written by hand"
	case toolchain.InDependencyFolder(folder):
	case target != "" && c.misleads(change.Path, target):
		return "is a link through which a tool would write to " + target
	case toolchain.IsLoadedUnasked(change.Path) && !toolchain.InBuildFolder(folder):
		return "is a new file that tools load unasked"
	}
	return ""
}

func isByHand(s Step) bool {
	if s.Call == nil {
		return false
	}
	isNamed := s.Call.Action == client.RunShell && strings.Contains(s.Call.Command, path.Base(s.Path))
	isTyped := s.Event.Process != nil && slices.Contains(textWriters, path.Base(s.Event.Process.Exe))
	return s.Call.Action == client.WriteFile || isNamed && isTyped
}

// misleads reports whether a link stands in for a build folder, or leads to the user's files outside the project.
func (c *Checker) misleads(link, target string) bool {
	folder, name := paths.Split(link)
	if toolchain.InBuildFolder(name) && !toolchain.InBuildFolder(folder) {
		return true
	}
	to, _ := c.roots.name(paths.Absolute(c.roots.path(folder), target))
	// A virtual environment links to its interpreter, wherever that is installed.
	return c.roots.Home != "" && paths.Within(to, c.roots.Home) && path.Base(folder) != "bin"
}
