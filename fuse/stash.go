package fuse

import (
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// `git stash -u` removes each untracked file, and stops halfway at one that is read-only. It must leave those alone,
// but every other git command must still see them. The kernel shares listings and lookups among all processes, and
// only an open is a process's own. So that one command reads a config with a further setting, by which it ignores them.

// A stashing has the settings for the latest `git stash -u`.
type stashing struct {
	// sparing is nil if the first root is in no repository. It is immutable.
	sparing *git.Sparing

	mu       sync.Mutex // guards the rest
	command  *audit.Process
	settings string
	files    []string
}

// contentForStash returns what the caller is to read in place of the file at name, or nil.
func (fs *filesystem) contentForStash(req *request, name string) []byte {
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

// settingsFor returns nothing if they cannot be made. The stash then meets a refusal, which is reported.
func (s *stashing) settingsFor(command *audit.Process, project *filesystem) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.command != command {
		settings, files, err := s.sparing.Settings(project.readOnlyIn(project.rules.Now(), "."))
		s.files = append(s.files, files...)
		if err != nil {
			return ""
		}
		s.command, s.settings = command, settings
	}
	return s.settings
}

// readOnlyIn returns the outermost names in a folder that cannot be removed. Git minds only the untracked ones.
func (fs *filesystem) readOnlyIn(rules *policy.Policy, folder string) (readOnly []string) {
	names, _ := fs.tree.Names(folder) // Git cannot list it either.
	for _, base := range names {
		name := path.Join(folder, base)
		switch stat, err := fs.tree.Stat(name); {
		case err != nil, base == ".git":
		case !rules.Decide(accessToName(stat.Type()), name).Allowed:
			readOnly = append(readOnly, name)
		case stat.IsFolder() && !toolchain.InBuildFolder(base):
			readOnly = append(readOnly, fs.readOnlyIn(rules, name)...)
		}
	}
	return readOnly
}

func (s *stashing) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		os.Remove(file)
	}
	s.files = nil
}
