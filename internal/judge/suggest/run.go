package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// ForRun returns a roguard.toml with the rules of the run in folder, and what else
// its requests need. It returns no text for a run that is damaged.
func ForRun(folder string, unlogged ...Unlogged) (text string, run audit.Run, err error) {
	start, _ := audit.Peek(folder) // Reading the log says what is wrong with it.
	asked := &demand{
		outside: NewHints(start.Header), credentials: Credentials{},
		needs: map[need]bool{}, refusedBy: map[string]policy.Rule{},
		unfixable: map[string]string{}, temporaries: map[string]*audit.Event{}, random: map[string]string{},
	}
	run, err = audit.Read(folder, asked.add)
	if err != nil || run.Damage != nil {
		return "", run, err
	}
	if len(run.AddedRules) > 0 { // One of those may have met them, and the file does not get it as it is.
		for _, n := range asked.passed {
			asked.needs[n] = true
		}
	}
	p := plan{dir: run.Dir, asked: asked, unlogged: unlogged, withheld: map[policy.Rule][]string{}}
	p.given, p.elsewhere = rulesOf(run.Header, p.keptOf(run.AddedRules)...)
	p.wasProtected = !p.given.NoProtect
	p.given.NoProtect = false // A file has no key for it.
	if info, err := os.Stat(p.dir); err != nil || !info.IsDir() {
		p.dir = folder // The run's folder stands in for a root that has gone.
	}
	if err := p.solve(); err != nil {
		return "", run, fmt.Errorf("cannot use the run's rules: %w", err)
	}
	return p.write(run), run, nil
}

// A plan is what must be added to a run's rules, and what is left for the user to decide.
type plan struct {
	dir   string
	given policy.Options
	// elsewhere has the rules about what lies outside the folder.
	elsewhere []policy.Rule
	asked     *demand
	unlogged  []Unlogged
	// wasProtected says that the protected names held in the run.
	wasProtected bool
	// now is the plan's policy so far. open refuses only what is forbidden by name, and fitting has every preset that
	// fits the project.
	now, open, fitting *policy.Policy

	presets, allow []string
	// wanted has the names that allow is to cover.
	wanted []string
	// withheld has the names that a rule forbids, by that rule.
	withheld map[policy.Rule][]string
}

// keptOf returns those of the added rules that the file is to have: the ones that forbid, and their exceptions.
// What an added allow rule let through is a need like any other, so the file grants no more than the run used.
func (p *plan) keptOf(added []audit.AddedRule) (kept []policy.Rule) {
	for _, rule := range added {
		isException := strings.HasPrefix(rule.Pattern, "!")
		if rule.Kind != policy.Allow || isException {
			kept = append(kept, rule.Rule)
		}
		if rule.Kind == policy.Deny && isException {
			// An earlier refusal no longer shows that a name is forbidden. The rules still do.
			maps.DeleteFunc(p.asked.refusedBy, func(_ string, by policy.Rule) bool { return by.Kind == policy.Deny })
		}
	}
	return kept
}

func (p *plan) solve() error {
	now, err := load(p.dir, p.given)
	open, openErr := load(p.dir, opened(p.given))
	fitting, presetsErr := load(p.dir, policy.Options{Presets: []string{toolchain.AutoPreset, toolchain.GitPreset}})
	if err := cmp.Or(err, openErr, presetsErr); err != nil {
		return err
	}
	p.now, p.open, p.fitting = now, open, fitting
	if err := p.meet(p.asked.lasting()); err != nil {
		return err
	}
	// Whether a discarded temporary needs a rule depends on all the other rules, so these come last.
	return p.meet(p.asked.unstaged(p.now))
}

// meet adds to the plan what needs ask beyond it.
func (p *plan) meet(needs []need) (err error) {
	for _, n := range slices.DeleteFunc(needs, func(n need) bool { return n.metBy(p.now) }) {
		rule, isForbidden := p.asked.refusedBy[n.path]
		if decision := p.open.Decide(n.access, n.path); !decision.Allowed {
			// The log's rules have no Origin, and the same rule must be the same key.
			rule, isForbidden = policy.Rule{Kind: decision.Rule.Kind, Pattern: decision.Rule.Pattern}, true
		}
		switch preset := p.fitting.Decide(n.access, n.path); {
		case isForbidden && rule.Kind == policy.Protected && p.wasProtected && !p.asked.needs[n]:
			// The gate let it pass, as it does in a repository that the run made.
		case isForbidden:
			p.withheld[rule] = append(p.withheld[rule], n.path)
		case preset.Allowed:
			p.presets = append(p.presets, preset.Rule.Pattern)
		case n.path == everything:
			p.asked.unfixable[n.path] = `only allow = ["."] lets the folder's own mode or times be set`
		default:
			p.wanted = append(p.wanted, n.path)
		}
	}
	p.presets = slices.Compact(slices.Sorted(slices.Values(p.presets)))
	p.allow = nil
	for _, pattern := range cover(os.DirFS(p.dir), p.wanted) {
		if pattern = cmp.Or(p.asked.random[pattern], pattern); !slices.Contains(p.allow, pattern) {
			p.allow = append(p.allow, pattern)
		}
	}
	rules := p.given
	rules.Allow, rules.Presets = slices.Concat(rules.Allow, p.allow), slices.Concat(rules.Presets, p.presets)
	p.now, err = load(p.dir, rules)
	if err != nil {
		return err
	}
	for _, name := range p.wanted {
		if isUnspellable(name) && !p.now.Decide(policy.Write, name).Allowed {
			p.asked.unfixable[name] = "no pattern can spell this name; allow its folder"
		}
	}
	return nil
}

func (p *plan) write(run audit.Run) string {
	var f file
	f.section("The rules of run "+run.ID+", and what else it needed.",
		"They allow what the command tried, meant or not: read them before you use them.")
	f.section()
	f.list("allow", append(oldAndNew(p.given.Allow, p.allow), p.lifts(policy.Protected, "")...))
	f.listIfAny("deny", p.restrictions(policy.Deny, p.given.Deny))
	f.listIfAny("deny_read", p.restrictions(policy.DenyRead, p.given.DenyRead))
	f.listIfAny("presets", oldAndNew(p.given.Presets, p.presets))
	f.listIfAny("require", entries(run.Requirements...))
	// The log has only part of the goal, so the rest is from the project's own file.
	if own, err := policy.Load(p.dir, policy.Options{}); err == nil {
		f.listIfAny("after_edit", entries(own.Goal().AfterEdit...))
		if turns := own.Goal().MaxTurns; turns != 0 && turns != policy.DefaultMaxTurns {
			f.WriteString("max_turns = " + strconv.Itoa(turns) + "\n")
		}
	}
	notes(&f, "Added during the run:", run.AddedRules)
	notes(&f, "Outside the folder, so for flags or your own config.toml:", p.forOutside(run.Home))
	notes(&f, "Still refused:", p.stillRefused(run.Home))
	return f.String()
}

// isProjects reports whether a rule about the outside was in the project's file, where it can only have restricted.
func isProjects(rule policy.Rule) bool {
	return rule.Origin != config.CommandLine && !strings.Contains(rule.Origin, "/roguard/config.toml") &&
		(rule.Kind == policy.Deny || rule.Kind == policy.DenyRead) && !strings.HasPrefix(rule.Pattern, "!")
}

// restrictions returns the entries of deny or of deny_read.
func (p *plan) restrictions(kind policy.Kind, inside []string) []entry {
	list := entries(inside...)
	for _, rule := range p.elsewhere {
		if rule.Kind == kind && isProjects(rule) {
			list = append(list, entry{value: rule.Pattern})
		}
	}
	return append(list, p.lifts(kind, "!")...)
}

// forOutside returns the flags that the run had about the outside, and those that it lacked.
func (p *plan) forOutside(home string) (lines []string) {
	for _, rule := range lists.Without(p.elsewhere, isProjects) {
		lines = append(lines, "--"+string(rule.Kind)+" "+shell.Quote(rule.Pattern))
	}
	for _, hint := range p.asked.outside.All() {
		if hint.Flag != "" {
			lines = append(lines, hint.Flag+" (new, for "+hint.Subject(home)+")")
		}
	}
	for _, u := range p.unlogged {
		isGiven := func(line string) bool { return strings.HasPrefix(line, u.Flag+" (new") }
		if u.Flag != "" && !slices.ContainsFunc(lines, isGiven) {
			lines = append(lines, u.Flag+" (new: "+u.What+")")
		}
	}
	return lines
}

// oldAndNew marks the added values, if there are old ones to tell them from.
func oldAndNew(old, added []string) []entry {
	list := entries(slices.Concat(old, added)...)
	for i := len(old); len(old) > 0 && i < len(list); i++ {
		list[i].remark = "new"
	}
	return list
}

// maxShown bounds the comments on one rule, or of one sort.
const maxShown = 8

// lifts returns, switched off, the entries that would lift the rules of one kind where they refused.
func (p *plan) lifts(kind policy.Kind, prefix string) (list []entry) {
	byPattern := func(a, b policy.Rule) int { return cmp.Compare(a.Pattern, b.Pattern) }
	for _, rule := range slices.SortedFunc(maps.Keys(p.withheld), byPattern) {
		if rule.Kind != kind {
			continue
		}
		names := slices.DeleteFunc(paths.Outermost(p.withheld[rule]), isUnspellable)
		for i, name := range names[:min(len(names), maxShown)] {
			pattern, _ := spell(name)
			e := entry{value: prefix + pattern, remark: "refused by " + rule.String(), off: true}
			if i == maxShown-1 && len(names) > maxShown {
				e.remark += fmt.Sprintf(", as were %d more", len(names)-maxShown)
			}
			list = append(list, e)
		}
	}
	return list
}

func isUnspellable(name string) bool {
	_, ok := spell(name)
	return !ok
}

// stillRefused returns a line for each name that no entry could let through.
func (p *plan) stillRefused(home string) (lines []string) {
	for name, why := range p.asked.unfixable {
		lines = append(lines, name+": "+why)
	}
	for rule, names := range p.withheld {
		for _, name := range paths.Outermost(names) {
			if strings.HasPrefix(rule.Pattern, "!") || isUnspellable(name) {
				lines = append(lines, name+": "+rule.String())
			}
		}
	}
	for _, hint := range p.asked.outside.All() {
		if hint.Flag == "" {
			lines = append(lines, hint.Subject(home)+": no flag is proposed for this, outside the folder")
		}
	}
	for _, u := range p.unlogged {
		if u.Flag == "" {
			lines = append(lines, u.What)
		}
	}
	for _, hint := range p.asked.credentials.Hints() {
		name := paths.Tilde(hint.Paths[0], home)
		lines = append(lines, name+": a hidden credential; "+hint.Flag+" would give it to the command")
	}
	slices.Sort(lines)
	if len(lines) > maxShown {
		lines = append(lines[:maxShown], fmt.Sprintf("and %d more", len(lines)-maxShown))
	}
	return lines
}
