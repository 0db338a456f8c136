package fuse

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// `git stash -u` removes each untracked file, and stops halfway at one that is read-only. It must leave those alone,
// but every other git command must still see them. The kernel shares listings and lookups among all processes, and
// only an open is a process's own. So that one command reads a config with a further setting, by which it ignores them.
// Where that cannot help, as with `git stash -a`, the stash is stopped before it has changed anything.

// A stashing has the settings for the latest `git stash -u`.
type stashing struct {
	// sparing is nil if the first root is in no repository. It is immutable.
	sparing *git.Sparing

	mu       sync.Mutex // guards the rest
	command  *audit.Process
	settings string
	files    []string
}

// contentFor returns what the caller is to read in place of the file at name, or nil.
func (fs *filesystem) contentFor(req *request, name string) []byte {
	if content := fs.contentForHookInstall(req, name); content != nil {
		return content
	}
	s := &fs.server.stashing
	if s.sparing == nil || path.Base(name) != "config" || req.policy.Observe() {
		return nil
	}
	command := req.caller
	for command != nil && git.Subcommand(command.Argv) != nil && !git.StashesUntracked(command.Argv) {
		command = command.Parent
	}
	isConfig := filepath.Join(req.policy.Dir(), name) == filepath.Join(s.sparing.CommonDir, "config")
	if command == nil || !git.StashesUntracked(command.Argv) || !isConfig {
		return nil
	}
	content := contentOf(fs.tree, name)
	if content == nil {
		return nil
	}
	return append(content, s.settingsFor(command, fs.server.roots[0])...)
}

// settingsFor leaves out those that cannot be made. The stash then meets a refusal, which is reported.
func (s *stashing) settingsFor(command *audit.Process, project *filesystem) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.command != command {
		s.command, s.settings = command, s.spareLocked(s.sparing, project, ".")
		// Which working tree the command is in is not known. Each one's settings hold for it alone.
		for _, w := range project.rules.Now().Worktrees() {
			if holder, top := project.server.holding(w.Top); holder != nil && !w.IsGone {
				s.settings += s.spareLocked(s.sparing.In(w.GitDir), holder, top)
			}
		}
	}
	return s.settings
}

// spareLocked returns the settings for the working tree at top.
func (s *stashing) spareLocked(sparing *git.Sparing, fs *filesystem, top string) string {
	names := fs.readOnlyIn(fs.rules.Now(), top)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, top+"/")
	}
	settings, files, err := sparing.Settings(names)
	s.files = append(s.files, files...)
	if err != nil {
		return ""
	}
	return settings
}

// readOnlyIn returns the outermost names in a folder that cannot be removed. Git minds only the untracked ones.
func (fs *filesystem) readOnlyIn(rules *policy.Policy, folder string) (readOnly []string) {
	names, _ := fs.tree.Names(folder) // Git cannot list it either.
	for _, base := range names {
		name := path.Join(folder, base)
		switch stat, err := fs.tree.Stat(name); {
		case err != nil, base == ".git":
		case isWorktree(rules, name): // Git leaves it alone anyway.
		case !rules.Decide(accessToName(stat.Type()), name).Allowed:
			readOnly = append(readOnly, name)
		case stat.IsFolder() && !toolchain.InBuildFolder(base):
			readOnly = append(readOnly, fs.readOnlyIn(rules, name)...)
		}
	}
	return readOnly
}

func isWorktree(rules *policy.Policy, name string) bool {
	_, inner := rules.WorktreeOf(name)
	return inner == "."
}

// racyAge is how long after its last change git may read a tracked file only because it cannot trust its time.
const racyAge = 5 * time.Second

// needStashToFinish refuses a stash the file that it could not remove or reset afterwards. It then saves nothing.
func (d *decider) needStashToFinish(name string) {
	by := d.event.Process
	if by == nil || by.Parent == nil {
		return
	}
	reads, areTracked := git.ReadsToStash(by.Argv, by.Parent.Argv)
	if !reads || areTracked && (d.file == nil || time.Since(time.Unix(d.file.stat.Mtim.Unix())) < racyAge) {
		return
	}
	// Git reads these whether it stashes them or not, and so it does its own data and what lies outside the tree.
	if w, _ := d.policy.WorktreeOf(name); path.Base(name) == ".gitattributes" || changes.InGit(name) ||
		d.policy.Observe() || !d.policy.Root().Scanned && w == nil {
		return
	}
	removal := decider{policy: d.policy, event: &audit.Event{Op: audit.OpRemove, Path: name, Process: by}}
	if removal.need(policy.Write, name); removal.refused {
		d.refuse(name, "git stash may not change it, so nothing was stashed; name the paths to stash, or allow it")
	}
}

func (s *stashing) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		_ = os.Remove(file) // It is in /tmp, and harms nothing if it stays.
	}
	s.files = nil
}
