package run

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// This file says what a run keeps from its command besides the user's rules: all that could
// change those rules, forge the evidence, or run code outside the guard later.

// Protected returns p as a run of argv would enforce it.
func Protected(p *policy.Policy, argv []string) (*policy.Policy, error) {
	start := evidence.Snapshot(p.Dir(), argv)
	p, _, err := protect(p, start, start.Settings())
	if err != nil {
		return nil, err
	}
	return withhold(p, start, argv).hide(p, sandbox.Confinement{})
}

// protect adds the home folder and the clients' state, and covers what lies in the roots: the clients' settings and
// the scripts that they name, the runs' folders, and this program. It also returns notes for the user.
func protect(p *policy.Policy, start *evidence.Start, settings []string) (*policy.Policy, []string, error) {
	p, err := p.WithHome()
	if err != nil {
		return nil, nil, err
	}
	clients, notes := withLinks(start.Presences(), p)
	if p, err = p.WithClients(clients); err != nil {
		return nil, nil, err
	}
	p, err = p.Protect(slices.Concat(settings, audit.Folders(), []string{ownPath()}), evidence.ScriptsBelow)
	return p, notes, err
}

// confine covers what lies outside. A client may write its state there, but not its settings,
// and may not hand its work to a background service. given is what the user has asked for.
func (r *run) confine(given sandbox.Confinement, argv []string) sandbox.Spec {
	rules := r.config.Policy
	uid := os.Geteuid()
	if given.User != nil {
		uid = int(given.User.UID)
	}
	services := r.evidence.Services(uid)
	spec := sandbox.Spec{
		Confinement: given,
		Argv:        argv,
		Roots:       rules.Roots(),
		MayRead:     func(name string) bool { return rules.Decide(policy.Read, name).Allowed },
		RunDir:      r.config.RunDir,
		Unwatched:   r.unwatched(),
	}
	spec.State = slices.Concat(r.writableState(argv), r.launchersCaches(argv), given.State)
	spec.Services = slices.Concat(given.Services, services.Folders)
	spec.Protect = slices.Clone(given.Protect)
	// The rules may have come through a pipe.
	if info, err := os.Stat(rules.File()); err == nil && info.Mode().IsRegular() {
		spec.Protect = append(spec.Protect, rules.File())
	}
	r.addEnv(&spec, append(services.Env, control.DirVariable+"="+rules.Dir()))
	r.addEnv(&spec, toolchain.SkipHookInstall(os.DirFS(rules.Dir())))
	bindOutside(&spec, rules)
	r.sortCaches(&spec)
	if temp := paths.TempDir(); temp != os.TempDir() {
		r.addEnv(&spec, []string{"TMPDIR=" + temp})
	}
	return spec
}

func (r *run) addEnv(spec *sandbox.Spec, variables []string) {
	spec.Env = append(spec.Env, variables...)
	r.evidence.AddEnv(variables)
}

// writableState returns the presets' caches and the clients' state, unless argv can start none of them.
func (r *run) writableState(argv []string) (states []sandbox.State) {
	for _, folder := range r.config.Policy.Caches() {
		states = append(states, sandbox.State{Path: folder})
	}
	if isPlain(argv) {
		return append(states, sandbox.State{Except: r.settings})
	}
	states = append(states, sandbox.State{Except: r.settings, Exempt: r.evidence.Data()})
	expected := r.evidence.States()
	for _, c := range r.config.Policy.Clients() {
		if !slices.Contains(expected, c.State) {
			continue
		}
		states = append(states, stateOf(c.State)...)
		for _, target := range slices.Sorted(maps.Values(c.Links)) {
			states = append(states, sandbox.State{Path: target, UnlessGated: true})
		}
	}
	return states
}

// stateOf returns what a client must write where no gate covers it, and its missing settings: only what exists can
// be made read-only.
func stateOf(state client.State) []sandbox.State {
	states := []sandbox.State{
		{Path: state.Temp},
		{Path: state.Folder, UnlessGated: true},
		{Path: state.Config, Initial: "{}\n", UnlessGated: true},
	}
	for _, name := range state.Settings {
		file := filepath.Join(state.Folder, name)
		_, err := os.Lstat(file)
		if blank := state.Blanks[name]; err != nil && (blank != "" || strings.HasSuffix(name, "/")) {
			states = append(states, sandbox.State{Path: file, Initial: blank, UnlessGated: true})
		}
	}
	return states
}
