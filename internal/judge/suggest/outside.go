package suggest

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A Hint is a flag that would let through some of the writes that were refused outside the first root.
type Hint struct {
	// Flag is quoted for a shell. It is "" for the writes that no flag should be proposed for.
	Flag string
	// Paths are absolute, and sorted.
	Paths []string
}

// Subject names the paths for a person. It takes the last, since a folder that stands for many sorts first.
func (h Hint) Subject(home string) string {
	text := paths.Tilde(h.Paths[len(h.Paths)-1], home)
	if len(h.Paths) > 1 {
		text += " and others"
	}
	return text
}

// Hints gathers refusals, and gives the fewest flags for them.
type Hints struct {
	run audit.Header
	// refused has the paths that each grant is for.
	refused map[grant]map[string]bool
}

// A grant makes an absolute path writable. The zero grant makes none.
type grant struct {
	path        string
	isUnwatched bool
	// preset, if set, has the path among its caches.
	preset  string
	caution string
}

// NewHints is for one run.
func NewHints(run audit.Header) *Hints { return &Hints{run, map[grant]map[string]bool{}} }

// Add passes over all but refused writes outside the first root.
func (h *Hints) Add(e *audit.Event) {
	if e.Decision == audit.Allow || e.Routine || e.Op.Reads() || !path.IsAbs(e.Path) {
		return
	}
	g := grantFor(&h.run, e)
	if g.caution != "" {
		g = grant{}
	}
	if h.refused[g] == nil {
		h.refused[g] = map[string]bool{}
	}
	h.refused[g][cmp.Or(e.Refused, e.Path)] = true
}

// All returns the hints, with the one without a flag last.
func (h *Hints) All() (hints []Hint) {
	var granted []string
	for g := range h.refused {
		granted = append(granted, g.path)
	}
	granted = slices.DeleteFunc(granted, func(name string) bool { return name == "" })
	for _, outer := range paths.Outermost(granted) {
		var hint Hint
		for g, names := range h.refused {
			if g.path == outer {
				hint.Flag = g.flag(&h.run)
			}
			if paths.Within(g.path, outer) {
				hint.Paths = slices.AppendSeq(hint.Paths, maps.Keys(names))
			}
		}
		hint.Paths = slices.Compact(slices.Sorted(slices.Values(hint.Paths)))
		hints = append(hints, hint)
	}
	if names := h.refused[grant{}]; names != nil {
		hints = append(hints, Hint{Paths: slices.Sorted(maps.Keys(names))})
	}
	return hints
}

// grantFor errs on the side of no advice, since the agent has chosen the path and the user may paste the flag. What
// a rule refused is never proposed, and neither is what may steer a program: in home, that is any hidden name.
func grantFor(run *audit.Header, e *audit.Event) grant {
	name := cmp.Or(e.Refused, e.Path)
	holder, local := run.RootOf(name)
	root, isScanned := holder.Path, holder.Scanned
	if !lacksOnlyARule(e) || holder.Git {
		return grant{}
	}
	if preset := toolchain.PresetFor(name); preset != "" && !isScanned && !hasPreset(run, preset) {
		return grant{path: name, preset: preset}
	}
	if root == "" {
		root = ordinaryPlaceOf(run, name)
		local, _ = paths.Relative(name, root)
	}
	if local == "." || root == "" {
		return grant{}
	}
	if !isScanned && e.Op == audit.OpRemove {
		return grant{} // Nothing is known to need it, and `rm -rf ~` would ask for all there is.
	}
	if cache := cacheOf(local); cache != "" && root == run.Home {
		return grant{path: path.Join(root, cache), isUnwatched: cache != local} // That flag wants it to exist.
	}
	// The rest of a scanned root was left out on purpose.
	folder := path.Dir(name)
	if !isScanned && !e.Folder && folder != root && !paths.Within(run.Dir, folder) {
		name, local = folder, path.Dir(local)
	}
	switch {
	case holdsWork(run, name) || slices.ContainsFunc(strings.Split(local, "/"), maySteer):
		return grant{}
	case root == "/opt":
		return grant{path: name, caution: opensPrograms}
	}
	return grant{path: name}
}

// lacksOnlyARule reports whether e is a write that no rule speaks of, to a name that a flag can safely hold.
func lacksOnlyARule(e *audit.Event) bool {
	name := cmp.Or(e.Refused, e.Path)
	return e.ByDefault() && !e.Op.Reads() && !isUnspellable(name) && !LikeFlag.MatchString(name)
}

// scratchFolder is the temporary folder that a run may not write.
const scratchFolder = "/var/tmp"

// ordinaryPlaceOf returns a folder that holds name and is known to be no part of the system, or "".
func ordinaryPlaceOf(run *audit.Header, name string) string {
	places := []string{
		run.Home, path.Dir(run.Dir), scratchFolder, "/opt", "/srv", "/mnt", "/media", "/data", "/Volumes",
	}
	for _, place := range places {
		if len(place) > len("/") && paths.Within(name, place) {
			return place
		}
	}
	return ""
}

func hasPreset(run *audit.Header, name string) bool {
	return slices.ContainsFunc(run.Rules, func(r audit.Rule) bool {
		return r.Kind == audit.RulePreset && r.Pattern == name
	})
}

func maySteer(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"bin", "dotfiles", "Library"}, name)
}

// cacheOf returns the tool's cache that holds a path in the home folder, or "".
func cacheOf(name string) string {
	parts := strings.Split(name, "/")
	i := slices.IndexFunc(parts, func(part string) bool {
		return slices.Contains([]string{"cache", "caches", "cacache"}, strings.ToLower(strings.Trim(part, "._")))
	})
	if i < 0 || !maySteer(parts[0]) {
		return ""
	}
	return path.Join(parts[:i+1]...)
}

// flag leaves out a grant that needs a caution.
func (g grant) flag(run *audit.Header) string {
	if g.caution != "" {
		return ""
	}
	return g.advice(run).Flag
}

func (g grant) advice(run *audit.Header) Advice {
	rest, inHome := paths.Relative(g.path, run.Home)
	switch {
	case g.path == "":
		return Advice{Caution: noFlag}
	case g.preset != "":
		return Advice{Flag: "--preset " + g.preset}
	case g.isUnwatched && inHome && run.Home != "":
		return Advice{Flag: "--allow-outside ~/" + shell.Quote(rest), Caution: g.caution}
	case g.isUnwatched:
		return Advice{Flag: "--allow-outside " + shell.Quote(g.path), Caution: g.caution}
	}
	return Advice{Flag: allowFlag(run, g.path), Caution: g.caution}
}

// AllowFolder returns the flag that makes a folder outside the first root writable, or "" if none should be proposed.
func AllowFolder(run *audit.Header, folder string) string {
	inHome, _ := paths.Relative(folder, run.Home)
	if paths.Within(run.Dir, folder) || paths.Within(run.Home, folder) ||
		run.Home != "" && slices.ContainsFunc(strings.Split(inHome, "/"), maySteer) {
		return ""
	}
	return allowFlag(run, folder)
}

// allowFlag gives a pattern for a random name, unless something has that name now.
func allowFlag(run *audit.Header, name string) string {
	if _, err := os.Lstat(name); err == nil {
		return flagFor("--allow", run, name, spell)
	}
	return flagFor("--allow", run, name, func(name string) (string, bool) {
		return spellNew(&audit.Event{Op: audit.OpCreate, Path: name}, name)
	})
}

// flagFor spells an absolute path as a user would. It returns "" for a name that no pattern can spell.
func flagFor(flag string, run *audit.Header, name string, spell func(string) (string, bool)) string {
	var start string
	above := path.Dir(run.Dir)
	leadsIntoHome := run.Home != "" && paths.Within(run.Home, above) && paths.Within(name, run.Home)
	if rest, isBeside := paths.Relative(name, above); isBeside && !leadsIntoHome && above != "/" {
		start, name = "../", rest
	} else if rest, inHome := paths.Relative(name, run.Home); inHome && run.Home != "" {
		start, name = "~/", rest
	}
	pattern, ok := spell(name)
	if !ok {
		return ""
	}
	return flag + " " + start + shell.Quote(pattern)
}
