package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A source is one layer of settings. Its content waits for the others: they say whether it is trusted.
type source struct {
	config
	// layer is its index among the layers.
	layer   int
	path    string
	managed bool
	// isProjects says that it came with the project.
	isProjects bool
	// skipped is why the client does not load it.
	skipped string
}

// A collector gathers a launch's sources, the weakest first.
type collector struct {
	launch  client.Launch
	layers  *client.Layers
	sources []*source
	// budget is how many more bytes may be parsed.
	budget int
	// These are the user's decisions on projects, by folder, and on hooks.
	levels map[string]string
	states map[string]hookState
}

// Some texts take the parsers a time that grows with the square of their size, and a project may be a stranger's.
const (
	ownBudget     = 1 << 20
	projectBudget = 128 << 10
	// minFileBudget is what the smallest file costs, which bounds their number.
	minFileBudget = 4 << 10
)

var errOverBudget = fmt.Errorf("roguard reads up to %d KiB of a project's Codex settings, "+
	"and %d MiB of the others; shorten them", projectBudget>>10, ownBudget>>20)

// Snapshot implements client.Controls.
func (c controls) Snapshot(launch client.Launch) client.Snapshot {
	launch.Argv = ownArgs(launch.Argv)
	s := &collector{launch: launch, layers: client.NewLayers(launch), budget: ownBudget}
	if c.system != "" {
		system := source{path: c.system, managed: true}
		s.addFolder("system", system)
		s.addFile("requirements", system, "requirements.toml")
		s.addFile("managed", system, "managed_config.toml")
	}
	home := Client.State(launch).Folder
	if home != "" {
		s.addFolder("user", source{path: home})
		if name, given := launch.LastFlag("-p", "--profile"); given {
			s.addFile("profile", source{path: home}, name+".config.toml")
		}
	}
	flags := parseFlags(launch)
	s.takeTrust(flags)
	if to, given := launch.LastFlag("-C", "--cd"); given {
		launch.Dir = paths.Absolute(launch.Dir, to)
	}
	isDecided := s.addProject(launch.Dir, home)
	if flags != nil {
		const path = "/<session-flags>/config.toml"
		s.sources = append(s.sources, &source{config: *flags, layer: len(s.layers.Sources), path: path})
		s.layers.Add(client.Layer{File: "flags.json", Origin: "the command line"})
	}
	files := s.store()
	commands := client.CommandsOf(c.Setup(files).Controls)
	for _, source := range s.sources {
		commands = append(commands, source.notifier())
	}
	snapshot := client.Snapshot{Files: files, Hooks: launch.HooksOf(commands, "CODEX_HOME="+home)}
	for _, source := range s.sources {
		if source.skipped == "" {
			snapshot.Servers = append(snapshot.Servers, launch.NeedsOf(source.Servers, !source.isProjects)...)
		}
	}
	snapshot.AddedFolders = launch.Paths(launch.Flag("--add-dir"))
	if !isDecided && !s.hasFlag("exec") {
		snapshot.TrustAdvice = "answer it once without roguard"
	}
	return snapshot
}

// ownArgs returns the arguments from the client's name on. Those of another program, such as sh -c, are not its flags.
func ownArgs(argv []string) []string {
	isClient := func(arg string) bool { return Client.Starts([]string{arg}) || strings.HasPrefix(arg, Client.Package) }
	if at := slices.IndexFunc(argv, isClient); at >= 0 {
		return argv[at:]
	}
	return nil
}

func (s *collector) hasFlag(name string) bool { return slices.Contains(s.launch.Argv, name) }

func (s *collector) addFolder(name string, folder source) {
	if name != "user" || !s.hasFlag("--ignore-user-config") {
		s.addFile(name+"-config", folder, "config.toml")
	}
	s.addFile(name+"-hooks", folder, "hooks.json")
	if folder.skipped == "" && !folder.managed && s.hasFlag("--ignore-rules") {
		folder.skipped = rulesIgnored
	}
	entries, _ := os.ReadDir(filepath.Join(folder.path, "rules")) // most have none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".rules" && entry.Type().IsRegular() {
			s.addFile(name+"-"+entry.Name(), folder, "rules/"+entry.Name())
		}
	}
}

// addFile takes a file in folder, which is managed or skipped if the folder is.
func (s *collector) addFile(name string, folder source, base string) {
	file := folder
	file.path = filepath.Join(folder.path, base)
	file.layer = len(s.layers.Sources)
	s.layers.AddParsed(name+".json", file.path, filepath.Dir(file.path), func(content []byte) (_ []byte, err error) {
		size := max(len(content), minFileBudget)
		if size > s.budget {
			return nil, errOverBudget
		}
		s.budget -= size
		file.config, err = parseConfig(filepath.Ext(base), content)
		if err == nil {
			s.sources = append(s.sources, &file)
		}
		return nil, err
	})
}

// takeTrust is for before the project is added, which cannot vouch for itself.
func (s *collector) takeTrust(flags *config) {
	s.levels = map[string]string{}
	s.states = map[string]hookState{}
	take := func(c *config) {
		maps.Copy(s.states, c.Hooks.State)
		for project, entry := range c.Projects {
			s.levels[filepath.Clean(project)] = entry.Trust
		}
	}
	for _, source := range s.sources {
		take(&source.config)
	}
	take(cmp.Or(flags, &config{}))
}

// addProject adds each .codex from the repository's root down to dir.
// It reports whether the user has said if dir is trusted.
func (s *collector) addProject(dir, home string) (isDecided bool) {
	s.budget = projectBudget
	folders, mainRoot := projectFolders(s.launch, dir)
	for i, folder := range folders {
		layer := source{path: filepath.Join(folder, ".codex"), isProjects: true}
		level := cmp.Or(s.levels[folder], s.levels[folders[0]], s.levels[mainRoot])
		isDecided = level != "" // dir comes last
		if level != "trusted" && (isDecided || !s.hasFlag("--trust")) {
			layer.skipped = untrustedProject
		}
		if layer.path != home {
			s.addFolder(fmt.Sprintf("project%d", i+1), layer)
		}
	}
	return isDecided
}

func (s *collector) store() []client.File {
	var allSkipped string
	for _, source := range s.sources {
		if on := cmp.Or(source.Features.Hooks, source.Features.OldHooks); on != nil && source.skipped == "" {
			allSkipped = ""
			if !*on {
				allSkipped = hooksOff
			}
		}
	}
	for _, source := range s.sources {
		hooks := s.hooksOf(source, cmp.Or(source.skipped, allSkipped))
		kept := stored{Forbidden: source.redactedRules(), Hooks: hooks, Servers: source.servers()}
		if filepath.Ext(source.path) == ".rules" {
			kept.Skipped = source.skipped
		}
		s.layers.Sources[source.layer].Content, _ = json.Marshal(kept) // this type always encodes
	}
	return s.layers.Files()
}

// projectFolders returns those from the repository's root down to dir,
// and the main checkout's root if that is a linked worktree.
func projectFolders(launch client.Launch, dir string) (folders []string, mainRoot string) {
	for root := dir; ; root = filepath.Dir(root) {
		folders = slices.Insert(folders, 0, root)
		if info, err := os.Stat(filepath.Join(root, ".git")); err == nil && info.IsDir() {
			return folders, ""
		} else if err == nil {
			link, _ := launch.ReadFile(filepath.Join(root, ".git"))
			gitDir := paths.Absolute(root, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
			mainRoot, _, _ = strings.Cut(gitDir, "/.git/worktrees/")
			return folders, mainRoot
		}
		if root == filepath.Dir(root) {
			return []string{dir}, ""
		}
	}
}
