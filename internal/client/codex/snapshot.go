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
	"github.com/roguard/roguard/internal/lib/redact"
)

// A source is one layer of settings. Its content waits for the others: they say whether it is trusted.
type source struct {
	config
	// layer is its index among the layers.
	layer   int
	path    string
	managed bool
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
	// hasTrustLevel says that the user has said whether the working folder is trusted.
	hasTrustLevel bool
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
		s.addFolder("system", source{path: c.system, managed: true})
		s.addFile("requirements", source{path: filepath.Join(c.system, "requirements.toml"), managed: true}, parseTOML)
		s.addFile("managed", source{path: filepath.Join(c.system, "managed_config.toml"), managed: true}, parseTOML)
	}
	home := Client.State(launch).Folder
	if home != "" {
		s.addFolder("user", source{path: home})
		for _, name := range last(launch.Flag("-p", "--profile")) {
			s.addFile("profile", source{path: filepath.Join(home, name+".config.toml")}, parseTOML)
		}
	}
	flags := parseFlags(launch)
	trust := s.hookTrust(flags)
	dir := launch.Dir
	for _, to := range last(launch.Flag("-C", "--cd")) {
		dir = paths.Absolute(dir, to)
	}
	s.addProject(dir, home, flags)
	if flags != nil {
		s.layers.Add(client.Layer{File: "flags.json", Origin: "the command line"})
		layer := len(s.layers.Sources) - 1
		s.sources = append(s.sources, &source{config: *flags, layer: layer, path: "/<session-flags>/config.toml"})
	}
	files := s.store(trust)
	commands := client.CommandsOf(c.Setup(files).Controls)
	for _, source := range s.sources {
		commands = append(commands, source.notifier())
	}
	launch.Dir = dir
	snapshot := client.Snapshot{Files: files, HookScripts: launch.ScriptsOf(commands, "CODEX_HOME="+home)}
	if !s.hasTrustLevel && !s.hasFlag("exec") {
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

func last(values []string) []string { return values[max(0, len(values)-1):] }

func (s *collector) hasFlag(name string) bool { return slices.Contains(s.launch.Argv, name) }

func (s *collector) addFolder(name string, folder source) {
	in := func(file string) source {
		inside := folder
		inside.path = filepath.Join(folder.path, file)
		return inside
	}
	if name != "user" || !s.hasFlag("--ignore-user-config") {
		s.addFile(name+"-config", in("config.toml"), parseTOML)
	}
	s.addFile(name+"-hooks", in("hooks.json"), parseHooks)
	if folder.skipped == "" && !folder.managed && s.hasFlag("--ignore-rules") {
		folder.skipped = rulesIgnored
	}
	entries, _ := os.ReadDir(in("rules").path) // most have none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".rules" && entry.Type().IsRegular() {
			s.addFile(name+"-"+entry.Name(), in(filepath.Join("rules", entry.Name())), parseRules)
		}
	}
}

func (s *collector) addFile(name string, file source, parse func([]byte) (config, error)) {
	var err error
	found := false
	s.layers.AddFile(name+".json", file.path, filepath.Dir(file.path), func(content []byte) []byte {
		if size := max(len(content), minFileBudget); size > s.budget {
			err = errOverBudget
		} else {
			s.budget -= size
			file.config, err = parse(content)
		}
		found = true
		return nil
	})
	file.layer = len(s.layers.Sources) - 1
	if err != nil {
		s.layers.Sources[file.layer].Error = redact.Text(err.Error())
	} else if found {
		s.sources = append(s.sources, &file)
	}
}

// addProject adds each .codex from the repository's root down to dir.
func (s *collector) addProject(dir, home string, flags *config) {
	s.budget = projectBudget
	folders, mainRoot := projectFolders(s.launch, dir)
	levels := map[string]string{}
	for _, c := range s.configs(flags) {
		for project, entry := range c.Projects {
			levels[filepath.Clean(project)] = entry.Trust
		}
	}
	for i, folder := range folders {
		layer := source{path: filepath.Join(folder, ".codex")}
		level := cmp.Or(levels[folder], levels[folders[0]], levels[mainRoot])
		s.hasTrustLevel = level != "" // the working folder comes last
		if level != "trusted" && (level != "" || !s.hasFlag("--trust")) {
			layer.skipped = untrustedProject
		}
		if layer.path != home {
			s.addFolder(fmt.Sprintf("project%d", i+1), layer)
		}
	}
}

// configs returns those so far, and then the flags'.
func (s *collector) configs(flags *config) (all []*config) {
	for _, source := range s.sources {
		all = append(all, &source.config)
	}
	if flags != nil {
		all = append(all, flags)
	}
	return all
}

// hookTrust is for before the project is added, which cannot vouch for its own hooks.
func (s *collector) hookTrust(flags *config) hookTrust {
	trust := hookTrust{states: map[string]hookState{}, bypassed: s.hasFlag("--dangerously-bypass-hook-trust")}
	for _, c := range s.configs(flags) {
		maps.Copy(trust.states, c.Hooks.State)
	}
	return trust
}

func (s *collector) store(trust hookTrust) []client.File {
	var allSkipped string
	for _, source := range s.sources {
		if on := source.hooksOn(); on != nil && source.skipped == "" {
			allSkipped = ""
			if !*on {
				allSkipped = hooksOff
			}
		}
	}
	for _, source := range s.sources {
		kept := stored{Forbidden: source.redactedRules(), Hooks: trust.hooksOf(source), Servers: source.servers()}
		if filepath.Ext(source.path) == ".rules" {
			kept.Skipped = source.skipped
		}
		for i := range kept.Hooks {
			kept.Hooks[i].Skipped = cmp.Or(source.skipped, allSkipped, kept.Hooks[i].Skipped)
		}
		s.layers.Sources[source.layer].Content, _ = json.Marshal(kept) // this type always encodes
	}
	return s.layers.Files()
}
