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
		signing.Program, err = findSigningProgram(signing.Program, rules, spec)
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

// findSigningProgram refuses one that the command could replace, since it will run unconfined.
func findSigningProgram(name string, rules *policy.Policy, spec *sandbox.Spec) (string, error) {
	if spec.User != nil {
		return "", errors.New("the command runs as another user")
	}
	named, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	named, _ = filepath.Abs(named) // LookPath has just found it from here.
	program, err := filepath.EvalSymlinks(named)
	if err != nil {
		return "", err
	}
	cache, _ := os.UserCacheDir() // Without one, there is none to write.
	open := slices.Concat(paths.Temporary(), []string{rules.Dir(), cmp.Or(cache, rules.Dir())}, spec.Allow)
	if paths.WithinAny(program, open) || mayWrite(rules, program) {
		return "", fmt.Errorf("the command could change %s; have git use a program that is installed elsewhere", program)
	}
	// Some programs go by the name that they are called by.
	if paths.WithinAny(named, open) || mayWrite(rules, named) {
		return program, nil
	}
	return named, nil
}

// reachesSSHAgent reports whether the confinement that header describes leaves the agent's socket open.
func reachesSSHAgent(header *audit.Header) bool {
	socket, err := filepath.EvalSymlinks(os.Getenv("SSH_AUTH_SOCK"))
	return err == nil && paths.WithinAny(socket, header.Outside) && !slices.Contains(header.Hidden, socket)
}
