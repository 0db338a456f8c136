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
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// ForRun returns a roguard.toml with the rules of the run in folder, and what else
// its requests need. It returns no text for a run that is damaged.
func ForRun(folder string) (text string, run audit.Run, err error) {
	asked := newDemand()
	if run, err = audit.Read(folder, asked.add); err != nil || run.Damage != nil {
		return "", run, err
	}
	p := plan{dir: run.Dir, given: rulesOf(run.Header), asked: asked, withheld: map[policy.Rule][]string{}}
	p.wasProtected = !p.given.NoProtect
	p.given.NoProtect = false // a file cannot say it
	if info, err := os.Stat(p.dir); err != nil || !info.IsDir() {
		p.dir = folder // it stands in for one that has gone
	}
	if err := p.make(); err != nil {
		return "", run, fmt.Errorf("cannot use the run's rules: %w", err)
	}
	return p.write(run), run, nil
}

// A plan is what must be added to a run's rules, and what is left for the user to decide.
type plan struct {
	dir   string
	given policy.Options
	asked *demand
	// wasProtected says that the protected names held in the run.
	wasProtected bool

	presets, allow []string
	// wanted has the names that allow is to cover.
	wanted []string
	// withheld has the names that a rule forbids, by that rule.
	withheld map[policy.Rule][]string
}

func (p *plan) rules() policy.Options {
	rules := p.given
	rules.Allow, rules.Presets = slices.Concat(rules.Allow, p.allow), slices.Concat(rules.Presets, p.presets)
	return rules
}

func (p *plan) make() error {
	// Whether a temporary needs a rule depends on all the others.
	for _, needs := range []func(*policy.Policy) []need{func(*policy.Policy) []need { return p.asked.firm() }, p.asked.unstaged} {
		now, err := load(p.dir, p.rules())
		if err == nil {
			err = p.meet(slices.DeleteFunc(needs(now), func(n need) bool { return n.metBy(now) }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) meet(needs []need) error {
	open, err := load(p.dir, opened(p.given))
	if err != nil {
		return err
	}
	fitting, err := load(p.dir, policy.Options{Presets: []string{toolchain.AutoPreset, toolchain.GitPreset}})
	if err != nil {
		return err
	}
	for _, n := range needs {
		rule, isForbidden := p.asked.refusedBy[n.path]
		if decision := open.Decide(n.access, n.path); !decision.Allowed {
			rule, isForbidden = policy.Rule{Kind: decision.Rule.Kind, Pattern: decision.Rule.Pattern}, true
		}
		switch preset := fitting.Decide(n.access, n.path); {
		case isForbidden && rule.Kind == policy.Protected && p.wasProtected && !p.asked.needs[n]:
			// The guard let it pass, as it does in a repository that the run made.
		case isForbidden:
			p.withheld[rule] = append(p.withheld[rule], n.path)
		case preset.Allowed:
			p.presets = append(p.presets, preset.Rule.Pattern)
		case n.path == everything:
			p.asked.hopeless[n.path] = `only allow = ["."] lets the folder's own mode or times be set`
		default:
			p.wanted = append(p.wanted, n.path)
		}
	}
	p.presets, p.allow = sortedSet(p.presets), cover(os.DirFS(p.dir), p.wanted)
	return p.noteUnspelled()
}

func (p *plan) noteUnspelled() error {
	now, err := load(p.dir, p.rules())
	if err != nil {
		return err
	}
	for _, name := range p.wanted {
		if _, ok := spell(name); !ok && !now.Decide(policy.Write, name).Allowed {
			p.asked.hopeless[name] = "no pattern can spell this name; allow its folder"
		}
	}
	return nil
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func (p *plan) write(run audit.Run) string {
	var f file
	f.section("The rules of run "+run.ID+", and what else it needed.", "They allow what the command tried, meant or not: read them before you use them.")
	allow := entries(p.given.Allow...)
	for _, pattern := range p.allow {
		allow = append(allow, newEntry(pattern, len(p.given.Allow) > 0))
	}
	presets := entries(p.given.Presets...)
	for _, name := range p.presets {
		presets = append(presets, newEntry(name, len(p.given.Presets) > 0))
	}
	goal := p.goal()
	f.section()
	f.list("allow", append(allow, p.lifts(policy.Protected, "")...))
	for _, l := range []struct {
		key  string
		list []entry
	}{
		{"deny", append(entries(p.given.Deny...), p.lifts(policy.Deny, "!")...)},
		{"deny_read", append(entries(p.given.DenyRead...), p.lifts(policy.DenyRead, "!")...)},
		{"presets", presets},
		{"require", entries(run.Requirements...)},
		{"after_edit", entries(goal.AfterEdit...)},
	} {
		if len(l.list) > 0 {
			f.list(l.key, l.list)
		}
	}
	if goal.MaxTurns != 0 && goal.MaxTurns != policy.DefaultMaxTurns {
		f.WriteString("max_turns = " + strconv.Itoa(goal.MaxTurns) + "\n")
	}
	if notes := p.stillRefused(); len(notes) > 0 {
		f.section(append([]string{"Still refused:"}, notes...)...)
	}
	return f.String()
}

func newEntry(value string, amongOld bool) entry {
	if amongOld {
		return entry{value: value, remark: "new"}
	}
	return entry{value: value}
}

// goal returns that of the project's own file, since the log has only part of it.
func (p *plan) goal() policy.Goal {
	if own, err := policy.Load(p.dir, policy.Options{}); err == nil {
		return own.Goal()
	}
	return policy.Goal{}
}

// maxShown bounds the comments on one rule, or of one sort.
const maxShown = 8

// lifts returns, switched off, the entries that would lift the rules of one kind where they refused.
func (p *plan) lifts(kind policy.Kind, prefix string) (list []entry) {
	for _, rule := range slices.SortedFunc(maps.Keys(p.withheld), func(a, b policy.Rule) int { return cmp.Compare(a.Pattern, b.Pattern) }) {
		if rule.Kind != kind {
			continue
		}
		names := slices.DeleteFunc(outermost(p.withheld[rule]), isUnspellable)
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

func outermost(names []string) (outer []string) {
	for _, name := range sortedSet(names) {
		if len(outer) == 0 || !paths.Within(name, outer[len(outer)-1]) {
			outer = append(outer, name)
		}
	}
	return outer
}

// stillRefused returns a line for each name that no entry could let through.
func (p *plan) stillRefused() (notes []string) {
	for name, why := range p.asked.hopeless {
		notes = append(notes, "  "+name+": "+why)
	}
	for rule, names := range p.withheld {
		for _, name := range outermost(names) {
			if strings.HasPrefix(rule.Pattern, "!") || isUnspellable(name) {
				notes = append(notes, "  "+name+": "+rule.String())
			}
		}
	}
	if slices.Sort(notes); len(notes) > maxShown {
		notes = append(notes[:maxShown], fmt.Sprintf("  and %d more", len(notes)-maxShown))
	}
	return notes
}
