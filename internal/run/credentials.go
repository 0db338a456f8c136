package run

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/policy"
)

// This file says which of the user's credentials a command is left, and keeps the others from it.

// withholding is what one command does not get.
type withholding struct {
	secrets   []credential.Secret
	variables []string
	// stores are the names of those that no process of the command may read.
	stores []string
}

// withhold leaves the command what it needs to log in. A client that it only may start can use its own
// files, but no other process can. argv is nil for a mount, through which any client may come.
func withhold(p *policy.Policy, start *evidence.Start, argv []string) (w withholding) {
	machine := credential.Machine{Home: p.Home(), Dir: p.Dir(), Getenv: os.Getenv}
	stores := slices.Clone(credential.Stores())
	programs := programsOf(argv)
	// A command that roguard does not know is most likely an agent, which cannot work without a model.
	mayStartAny := start.Client() == nil && !isPlain(argv)
	var needed, passed []string
	owners := map[string][]string{}
	for _, c := range registry.All() {
		state, needs := start.Needs(c)
		stores = append(stores, loginOf(state, needs, p.Home()))
		own := append([]string{c.Title}, needs.Stores...)
		for _, store := range stores {
			if slices.Contains(store.Programs, c.Program) {
				own = append(own, store.Name)
			}
		}
		switch {
		case c == start.Client():
			needed = append(needed, own...)
		case mayStartAny:
			for _, store := range own {
				owners[store] = append(owners[store], c.Name)
			}
		default:
			continue
		}
		passed = append(passed, needs.Variables...)
	}
	for _, store := range stores {
		isNamed := func(program string) bool { return slices.Contains(programs, program) }
		if slices.Contains(needed, store.Name) || slices.ContainsFunc(store.Programs, isNamed) {
			continue
		}
		if owners[store.Name] == nil {
			w.stores = append(w.stores, store.Name)
		}
		for _, secret := range store.Secrets(machine) {
			secret.Owners = owners[store.Name]
			w.secrets = append(w.secrets, secret)
		}
		if owners[store.Name] == nil && (store.Name != credential.Models || !mayStartAny) {
			w.variables = append(w.variables, store.Withheld(machine)...)
		}
	}
	w.variables = lists.Without(w.variables, func(name string) bool { return slices.Contains(passed, name) })
	return w
}

// loginOf describes a client's login as a store. The patterns take in its backups and temporary copies.
func loginOf(state client.State, needs client.Needs, home string) credential.Store {
	store := credential.Store{Name: state.Title, Variables: state.Variables.Keys}
	files := needs.Logins
	for _, name := range state.Logins {
		if state.Folder != "" {
			files = append(files, filepath.Join(state.Folder, name))
		}
		// A login that was left in the usual folder is still a secret.
		if usual := filepath.Join(home, state.StateFolder); home != "" && usual != state.Folder {
			files = append(files, filepath.Join(usual, name))
		}
	}
	for _, file := range files {
		store.Paths = append(store.Paths, glob.Escape(file), glob.Escape(file)+".*")
	}
	return store
}

// programsOf returns the names of the programs that argv starts, as far as it shows them.
func programsOf(argv []string) (names []string) {
	for _, program := range shell.Programs(asScript(argv)) {
		name, _, _ := strings.Cut(path.Base(program[0]), "@") // npx takes a version.
		names = append(names, name)
	}
	return names
}

// isPlain reports whether argv can start no agent.
func isPlain(argv []string) bool {
	argv = shell.Unwrap(argv)
	if script, ok := shell.Script(argv); ok {
		return shell.IsPlain(script)
	}
	return shell.IsPlain(asScript(argv)) || len(argv) > 0 && slices.Contains([]string{"env", "printenv"}, argv[0])
}

func asScript(argv []string) (script string) {
	for _, arg := range argv {
		script += shell.Quote(arg) + " "
	}
	return script
}

// hide returns p with the credentials hidden. given says what the user has left open.
func (w withholding) hide(p *policy.Policy, given sandbox.Confinement) (*policy.Policy, error) {
	opened := p.AllowOutside()
	for _, name := range given.Allow {
		if absolute, err := filepath.Abs(name); err == nil {
			opened = append(opened, absolute)
		}
	}
	return p.Hide(slices.Concat(w.secrets, w.secretsIn(borrowedHomes(given.User, p.Home()))), opened)
}

// confineCredentials has the tier do what no gate can.
func (r *run) confineCredentials(spec *sandbox.Spec) error {
	rules := r.config.Policy
	for _, hidden := range rules.Hidden() {
		// A tier cannot tell one process from another.
		if !hidden.IsOwned {
			spec.Hidden = append(spec.Hidden, hidden.Named)
		}
	}
	passed := append(rules.PassEnv(), spec.PassEnv...)
	for _, name := range passed {
		if name == "" || strings.Contains(name, "=") {
			name, _, _ = strings.Cut(name, "=") // The rest may be a secret.
			return fmt.Errorf("--pass-env takes only the name of a variable; set %q, and then name it", name)
		}
	}
	spec.Withheld = lists.Without(r.withheld.variables, func(name string) bool { return slices.Contains(passed, name) })
	slices.Sort(spec.Withheld)
	return nil
}

// hiddenStores names those of which something is there, and is hidden in the tier that header describes.
func hiddenStores(p *policy.Policy, header audit.Header) (names []string) {
	for _, hidden := range p.Hidden() {
		isGated := slices.ContainsFunc(header.Roots, func(root audit.Root) bool {
			return paths.Within(hidden.Path, root.Path)
		})
		isExposed := isUnderLandlock(&header) && isOpen(&header, filepath.Dir(hidden.Path))
		isMasked := header.Tier != audit.TierMount && !hidden.IsOwned && !isExposed
		if hidden.Store != "" && (isGated || isMasked) && !slices.Contains(names, hidden.Store) {
			names = append(names, hidden.Store)
		}
	}
	return names
}
