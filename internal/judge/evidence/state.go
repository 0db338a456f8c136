package evidence

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Settings returns the paths, in the project or not, that steer any client or git, or that they run.
func (s *Start) Settings() []string {
	settings := registry.Collect(func(c *client.Client) []string { return s.snapshots[c][0].HookScripts() })
	settings = append(settings, s.profiles...)
	for _, state := range s.allStates() {
		for _, name := range state.Settings {
			settings = append(settings, filepath.Join(state.Folder, name))
		}
	}
	settings = append(settings, registry.Collect(s.installationOf)...)
	if repository, found := git.Find(s.launch.Dir); found {
		settings = append(settings, repository.IncludesAndHooks()...)
	}
	return settings
}

// installationOf returns the client's program, and the packages that npm installed it from.
// One that is a dependency of the project is left out, or the dependencies could not be installed.
func (s *Start) installationOf(c *client.Client) (files []string) {
	names := []string{c.Program}
	if at := c.At(s.launch.Argv); at >= 0 {
		names = append(names, s.launch.Argv[at])
	}
	for _, name := range names {
		program, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		program = paths.Absolute(s.launch.Dir, program)
		resolved, _ := paths.Resolve(program)
		rel, inside := paths.Relative(resolved, s.launch.Dir)
		if inside && strings.Contains("/"+rel, "/node_modules/") {
			continue
		}
		files = append(files, program)
		// A package for the machine's platform may lie beside the main one.
		scope, _, _ := strings.Cut(c.Package, "/")
		scope = "/node_modules/" + scope + "/"
		if above, _, found := strings.Cut(resolved, scope); found {
			files = append(files, filepath.Join(above, scope))
		}
	}
	return files
}

// Data returns the folders that must stay writable within the clients' settings, as far as they exist.
func (s *Start) Data() (folders []string) {
	for _, state := range s.States() {
		for _, name := range state.Data {
			parent, _ := paths.Resolve(filepath.Join(state.Folder, path.Dir(name)))
			folder := filepath.Join(parent, path.Base(name))
			if info, err := os.Lstat(folder); err == nil && info.IsDir() && !paths.Within(folder, s.launch.Dir) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// findProfiles returns the settings that the clients know by a pattern, as they are now.
func (s *Start) findProfiles() (profiles []string) {
	for _, state := range s.allStates() {
		entries, _ := os.ReadDir(state.Folder) // it may never have been used
		for _, entry := range entries {
			if state.ProfileSuffix != "" && strings.HasSuffix(entry.Name(), state.ProfileSuffix) {
				profiles = append(profiles, filepath.Join(state.Folder, entry.Name()))
			}
		}
	}
	return profiles
}

// warnOfNewProfiles is for names that could not be protected, since they were not known.
func (s *Start) warnOfNewProfiles(warn func(string)) {
	for _, profile := range s.findProfiles() {
		if !slices.Contains(s.profiles, profile) {
			warn(profile + " was made during the run, by the command or from outside; " +
				"it takes effect unguarded, so review it")
		}
	}
}

// ScriptsBelow returns the programs that the clients' settings in a subfolder of the project have them run there.
func ScriptsBelow(folder string) []string {
	// The user's own settings are left out: their hooks would seem to have a script in every subfolder.
	launch := client.Launch{Dir: folder, Getenv: os.Getenv, ReadFile: func(name string) ([]byte, error) {
		if !paths.Within(name, folder) {
			return nil, os.ErrNotExist
		}
		return readRegular(name)
	}}
	return registry.Collect(func(c *client.Client) []string { return c.Snapshot(launch).HookScripts() })
}

func (s *Start) allStates() (all []client.State) {
	for _, c := range registry.All() {
		if state := c.State(s.launch); state.Folder != "" {
			all = append(all, state)
		}
	}
	return all
}

// States returns the state of each client that the command may be, or start.
func (s *Start) States() []client.State {
	all := s.allStates()
	argv := s.launch.Argv
	if only := s.onlyClient(); only != nil {
		return slices.DeleteFunc(all, func(state client.State) bool { return state.Client != only })
	}
	// A script may start any that is installed.
	return slices.DeleteFunc(all, func(state client.State) bool {
		_, unused := os.Stat(state.Folder)
		_, missing := exec.LookPath(state.Program)
		return unused != nil && missing != nil && !slices.ContainsFunc(argv, state.IsNamedBy)
	})
}

// onlyClient returns the client that the command plainly is, or nil.
func (s *Start) onlyClient() *client.Client {
	argv := s.launch.Argv
	return registry.Find(func(c *client.Client) bool { return len(argv) > 0 && filepath.Base(argv[0]) == c.Program })
}

// Services returns, as one, the background services of every client: a script or an agent may start any of them.
// It leaves out the folders of a client that is neither expected nor has been used, so that none is made for it.
func (s *Start) Services(uid int) (all client.Service) {
	expected := s.States()
	for _, c := range registry.All() {
		if c.Service == nil {
			continue
		}
		state := c.State(s.launch)
		service := c.Service(s.launch, state.Folder, uid)
		all.Env = append(all.Env, service.Env...)
		if _, err := os.Stat(state.Folder); err == nil || slices.Contains(expected, state) {
			all.Folders = append(all.Folders, service.Folders...)
		}
	}
	return all
}
