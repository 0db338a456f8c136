package suggest

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/policy"
)

// This file advises on what was refused without passing a gate. No rule is known for that, so it looks at the machine.

// An Unlogged is such a refusal, in words, and the flag that would lift it, or "".
type Unlogged struct{ What, Flag string }

// AdviseWrite is for a path in no scanned root. It reports false if the run was not what refused it.
// isUsers says that the user chose the program that tried.
func (a *Adviser) AdviseWrite(name string, isUsers bool) (Advice, bool) {
	run := &a.run
	name, err := paths.Resolve(name)
	if err != nil || paths.Within(name, run.Dir) || paths.WithinAny(name, run.Outside) {
		return Advice{}, false
	}
	if isCredential(run, name) {
		return Advice{Caution: "it is a hidden credential"}, true
	}
	there := nearestExisting(name)
	if unix.Access(there, unix.W_OK) != nil {
		return Advice{}, false
	}
	info, err := os.Stat(name)
	e := &audit.Event{Op: audit.OpWrite, Path: name, Decision: audit.Deny, Folder: err == nil && info.IsDir()}
	if root, local := a.home().Holding(name); root != nil {
		if decision := root.Decide(policy.Write, local); decision.Rule.Kind == policy.Protected {
			return Advice{Caution: opensProtected}, true
		}
	}
	g := grantAfterFailure(run, e, isUsers)
	_, missing := os.Lstat(g.path)
	switch {
	case g.path == "" || g.preset != "":
	case run.Tier == audit.TierNamespace:
		g.isUnwatched = g.isUnwatched && missing == nil
	// The other tiers can open only what is there, and guard only a whole folder.
	case missing == nil:
		g.isUnwatched = g.isUnwatched || g.path == name && !e.Folder
	case there == scratchFolder && !holdsWork(run, there):
		g = grant{path: there, isUnwatched: true}
	default:
		advice := g.advice(run)
		advice.Caution = strings.TrimPrefix(advice.Caution+"; in the shared tier it must exist before the run", "; ")
		return advice, true
	}
	return g.advice(run), true
}

// AdviseTyped is AdviseWrite for a path that the user has asked about, with no run.
func AdviseTyped(run audit.Header, name string) Advice {
	adviser, err := NewAdviser(audit.Run{Folder: run.Dir, Header: run})
	if err != nil {
		return Advice{}
	}
	advice, _ := adviser.AdviseWrite(name, true)
	return advice
}

// AdviseDenied is for "Permission denied" in the shared tier, which is the error for a hidden credential too.
func (a *Adviser) AdviseDenied(name string, isUsers bool) (Advice, bool) {
	if isCredential(&a.run, name) && !LikeFlag.MatchString(name) {
		return Advice{Flag: flagFor("--allow-read", &a.run, name, spell), Caution: opensCredential}, true
	}
	return a.AdviseWrite(name, isUsers)
}

// AdviseSocket takes one that the run hid, or the variable that names one. It reports false for any other.
func (a *Adviser) AdviseSocket(name string) (Advice, bool) {
	socket, value := name, shell.Quote(name)
	if !path.IsAbs(name) {
		socket, _ = paths.Resolve(os.Getenv(name)) // What cannot be resolved was not hidden.
		value = `"$` + name + `"`
	}
	return Advice{Flag: "--allow-outside " + value, Caution: opensSocket}, slices.Contains(a.run.Hidden, socket)
}

// AdviseVariable takes one that the run withheld.
func AdviseVariable(name string) Advice {
	return Advice{Flag: "--pass-env " + shell.Quote(name), Caution: opensCredential}
}

func nearestExisting(name string) string {
	for above := range paths.Upward(name) {
		if _, err := os.Lstat(above); err == nil {
			return above
		}
	}
	return "/"
}

func isCredential(run *audit.Header, name string) bool {
	return anyCredential(run, func(p glob.Pattern, s credential.Secret) bool {
		isPublic := func(text string) bool {
			public, err := glob.Compile(text)
			return err == nil && public.Matches(path.Base(name))
		}
		return p.Covers(name[1:]) && !slices.ContainsFunc(s.PublicNames, isPublic)
	})
}

func holdsCredential(run *audit.Header, folder string) bool {
	return anyCredential(run, func(p glob.Pattern, _ credential.Secret) bool {
		return p.Covers(folder[1:]) || p.Leads(folder[1:])
	})
}

// anyCredential gives test each place for credentials, as a pattern that starts from the top.
func anyCredential(run *audit.Header, test func(glob.Pattern, credential.Secret) bool) bool {
	machine := credential.Machine{Home: run.Home, Dir: run.Dir, Getenv: os.Getenv}
	for _, store := range credential.Stores() {
		for _, secret := range store.Secrets(machine) {
			if p, err := glob.Compile(strings.TrimPrefix(secret.Pattern, "/")); err == nil && test(p, secret) {
				return true
			}
		}
	}
	return false
}
