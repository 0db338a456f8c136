package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

var dependencyFolders = toolchain.DependencyFolders()

// initials has the first bytes of the protected names. Most names begin with none of them, and need no closer look.
var initials = func() (all [256]bool) {
	for _, name := range append([]string{dotGit}, toolSettings...) {
		all[name[0]] = true
	}
	return all
}()

func hasInitial(name string) bool { return name != "" && initials[name[0]] }

// nested protects the built-in names below the root, where they cannot be listed in advance.
type nested struct {
	// tools holds toolSettings, relative to any folder.
	tools []protection
	// git holds .git and each of gitSettings in it, by their last names.
	git          map[string]protection
	dependencies []string
	repositories *repositories
	keptModules  []string
	// isFolded says that paths come as casefold.Path spells them.
	isFolded bool
}

func (p *Policy) newNested(s *survey) *nested {
	atAnyDepth := func(text string) protection {
		name, err := glob.Compile(text)
		if err != nil {
			panic(err) // the tables are constant
		}
		rule := Rule{Kind: Protected, Pattern: "**/" + text, Origin: builtIn}
		return protection{matcher: matcher{Rule: rule, glob: name}, liftedBy: p.spelling(name)}
	}
	n := &nested{
		git:          map[string]protection{dotGit: atAnyDepth(dotGit)},
		dependencies: dependencyFolders,
		repositories: newRepositories(s),
		keptModules:  keptModules(p.dir),
	}
	for _, text := range toolSettings {
		name := atAnyDepth(text)
		// Without a survey, any folder may be the top of a working tree.
		name.atRootOnly = p.scanned && slices.Contains(rootSettings, text)
		n.tools = append(n.tools, name)
	}
	for _, setting := range gitSettings {
		n.git[setting] = atAnyDepth(dotGit + "/" + setting)
	}
	return n
}

// folded returns n for paths as casefold.Path spells them. The built-in names are spelled so already.
func (n *nested) folded() *nested {
	if n == nil {
		return nil
	}
	folded := &nested{git: map[string]protection{}, repositories: n.repositories, isFolded: true}
	folded.keptModules = n.keptModules
	for _, name := range n.tools {
		name.liftedBy = foldAll(name.liftedBy)
		folded.tools = append(folded.tools, name)
	}
	for setting, name := range n.git {
		name.liftedBy = foldAll(name.liftedBy)
		folded.git[setting] = name
	}
	for _, name := range n.dependencies {
		folded.dependencies = append(folded.dependencies, casefold.Path(name))
	}
	return folded
}

func (n *nested) denial(access Access, s subject) (Rule, bool) {
	isSuspect := false
	for name := range strings.SplitSeq(s.path, "/") {
		isSuspect = isSuspect || hasInitial(name)
	}
	if !isSuspect {
		return Rule{}, false
	}
	if rule, denied := n.gitDenial(access, s); denied {
		return rule, true
	}
	return n.toolDenial(access, s)
}

// toolDenial goes from the root down, so that a dependency folder within a protected name excuses nothing.
func (n *nested) toolDenial(access Access, s subject) (Rule, bool) {
	for rest := s.path; ; {
		name, below, more := strings.Cut(rest, "/")
		if !more || n.isDependency(name) {
			return Rule{}, false
		}
		rest = below
		if !hasInitial(rest) {
			continue
		}
		for i := range n.tools {
			tool := &n.tools[i]
			onTheWay := access == Symlink && tool.glob.Passes(rest)
			if !onTheWay && (!s.pairs.Suit(&tool.glob) || !tool.glob.Covers(rest)) {
				continue
			}
			folder := s.path[:len(s.path)-len(rest)-1]
			isObeyed := !tool.atRootOnly || n.repositories.at(folder, n.isFolded) != 0
			if isObeyed && !tool.isLifted(access, s) && !n.excuses(folder, s) {
				return tool.Rule, true
			}
		}
	}
}

// excuses reports whether the working tree around folder lets s be done to a protected name there.
func (n *nested) excuses(folder string, s subject) bool {
	_, around := n.repositories.around(folder, n.isFolded)
	return around == made || s.isCarried || n.excusesRemoval(s)
}

// excusesRemoval lets a nested repository be removed whole, with what is protected for its sake.
func (n *nested) excusesRemoval(s subject) bool {
	if s.removed == "" {
		return false
	}
	folder, _ := paths.Split(s.path)
	root, around := n.repositories.around(folder, n.isFolded)
	return around != 0 && (around != kept || goesWhole(root, s))
}

// goesWhole reports whether s is removed as a part of all the repository at root.
func goesWhole(root string, s subject) bool {
	return paths.Within(root+"/"+dotGit, s.removed)
}

// isDependency also knows Go's modules, whose cache can have any name.
func (n *nested) isDependency(name string) bool {
	return slices.Contains(n.dependencies, name) || strings.Contains(name, "@v") && goModule.MatchString(name)
}

var goModule = regexp.MustCompile(`.@v\d+\.\d+\.\d+`)
