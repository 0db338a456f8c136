package evidence

import (
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Presences returns what the gate must know of each client.
func (s *Start) Presences() (all []client.Presence) {
	only := s.onlyClient()
	for _, state := range s.allStates() {
		c := state.Client
		one := client.Presence{State: state, InUse: only == nil || only == c, HookCommands: s.snapshots[c][0].Hooks}
		one.Servers = s.snapshots[c][0].Servers
		for _, name := range s.installationOf(c) {
			if program, err := paths.Resolve(name); err == nil {
				one.Programs = append(one.Programs, program)
			}
		}
		if c.MemoryOf != nil {
			for _, dir := range s.projects() {
				one.OwnMemory = append(one.OwnMemory, c.MemoryOf(state.Folder, dir))
			}
		}
		all = append(all, one)
	}
	return all
}

// projects returns the folders that a client may take for the run's project.
func (s *Start) projects() []string {
	dirs := []string{s.launch.Dir}
	if repository, found := git.Find(s.launch.Dir); found {
		dirs = append(dirs, repository.Worktree)
		if main := git.FromGitDir(repository.CommonDir).Worktree; main != "" && repository.LinksBack() {
			dirs = append(dirs, main)
		}
	}
	return dirs
}
