package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/enforce/signer"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// This file is about the ways in which the command can use the user's keys, which it cannot read.

// addSigner has commits signed outside the run, if git's config asks for signatures and the command may commit.
func (c *Command) addSigner(spec *sandbox.Spec) {
	rules := c.config.Policy
	repository, found := git.Find(rules.Dir())
	if !found || !mayCommit(rules, repository) || !repository.MaySign() {
		return
	}
	signing, isWanted, err := repository.Signing()
	if err == nil && !isWanted {
		return
	}
	if err == nil {
		signing.Program, err = findSigningProgram(signing, rules, spec)
	}
	if err == nil {
		c.signer, err = signer.New(signing)
	}
	if err != nil {
		c.notes = append(c.notes, "git's config asks for signed commits, but they cannot be signed: "+err.Error())
		return
	}
	c.addEnv(spec, []string{c.signer.Variable()})
}

func mayCommit(rules *policy.Policy, repository git.Repository) bool {
	outside, _ := rules.Repository()
	return outside != "" || mayWrite(rules, filepath.Join(repository.GitDir, "COMMIT_EDITMSG"))
}

func mayWrite(rules *policy.Policy, name string) bool {
	if rel, inside := paths.Relative(name, rules.Dir()); inside {
		return rules.Observe() || rules.Decide(policy.Write, rel).Allowed
	}
	return rules.DecideUngated(policy.Write, name).Allowed
}

// findSigningProgram refuses one that the command could replace or set up, since it will run unconfined.
func findSigningProgram(signing git.Signing, rules *policy.Policy, spec *sandbox.Spec) (string, error) {
	if spec.User != nil {
		return "", errors.New("the command runs as another user")
	}
	named, err := exec.LookPath(signing.Program)
	if err != nil {
		return "", err
	}
	named, _ = filepath.Abs(named) // LookPath has just found it from here.
	program, _ := paths.Resolve(named)
	obeyed := []string{program}
	if signing.Format != "ssh" {
		for _, name := range []string{"gpg.conf", "gpgsm.conf", "gpg-agent.conf", "common.conf"} {
			file, _ := paths.Resolve(filepath.Join(gnupgHome(rules), name)) // What cannot be resolved is not read.
			obeyed = append(obeyed, file)
		}
	}
	for _, name := range obeyed {
		if mayChange(name, rules, spec) {
			return "", fmt.Errorf("the command could change %s, which decides what signs them; keep it read-only", name)
		}
	}
	if mayChange(named, rules, spec) {
		return program, nil
	}
	return named, nil // Some programs go by the name that they are called by.
}

// mayChange also counts what is writable past the gate.
func mayChange(name string, rules *policy.Policy, spec *sandbox.Spec) bool {
	cache, _ := os.UserCacheDir() // Without one, there is none to write.
	open := []string{rules.Dir(), cmp.Or(cache, rules.Dir())}
	for _, folder := range slices.Concat(paths.Temporary(), spec.Allow) {
		folder, _ = paths.Resolve(folder) // What cannot be resolved is not opened.
		// A home folder below a temporary one is behind the gate all the same.
		holdsHome := folder != rules.Home() && paths.Within(rules.Home(), folder) && spec.Tier != audit.TierShared
		if folder != "" && (!holdsHome || !paths.Within(name, rules.Home())) {
			open = append(open, folder)
		}
	}
	return paths.WithinAny(name, open) || mayWrite(rules, name)
}

func gnupgHome(rules *policy.Policy) string {
	return cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(rules.Home(), ".gnupg"))
}

// reachesSSHAgent reports whether the confinement that header describes leaves the agent's socket open.
func reachesSSHAgent(header *audit.Header) bool {
	socket, err := filepath.EvalSymlinks(os.Getenv("SSH_AUTH_SOCK"))
	return err == nil && paths.WithinAny(socket, header.Outside) && !slices.Contains(header.Hidden, socket)
}
