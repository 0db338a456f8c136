package gemini

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

// The stored names.
const (
	projectFile  = "project.json"
	flagsFile    = "flags.json"
	policyPrefix = "policy-"
)

// A snapshot stores only the keys that Setup reads, so most secrets never come near it.
type snapshot struct {
	*client.Layers
	sources  sources
	flags    settings
	policies int
	// servers has the entries of each file that names any, by its stored name.
	servers map[string]map[string]client.ServerEntry
}

// Snapshot implements client.Controls.
func (c controls) Snapshot(launch client.Launch) client.Snapshot {
	s := &snapshot{Layers: client.NewLayers(launch), servers: map[string]map[string]client.ServerEntry{}}
	user := Client.State(launch).Folder
	project := filepath.Join(launch.Dir, ".gemini")
	if project == user {
		project = ""
	}
	system := cmp.Or(launch.Folder("GEMINI_CLI_SYSTEM_SETTINGS_PATH", ""), within(c.system, "settings.json"))
	systemDir, _ := filepath.Split(system)
	defaults := launch.Folder("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "")
	s.addSettings("system-defaults.json", cmp.Or(defaults, within(systemDir, "system-defaults.json")))
	s.addSettings("user.json", within(user, "settings.json"))
	s.addSettings(projectFile, within(project, "settings.json"))
	s.addSettings("system.json", system)
	if slices.ContainsFunc(launch.Argv, Client.IsNamedBy) {
		s.flags = flagsOf(launch)
		s.Add(client.Layer{File: flagsFile, Origin: "the command line", Content: stored(s.flags)})
	}
	s.addAllPolicies(within(c.system, "policies"), within(user, "policies"), within(project, "policies"))

	files := s.Files()
	commands := client.CommandsOf(c.Setup(files).Controls)
	folders := s.flags.Context.Folders
	for _, source := range s.sources {
		folders = slices.Concat(folders, source.Context.Folders)
		commands = append(commands, source.Tools.Discover, source.Tools.Call)
	}
	var servers []client.ServerNeeds
	for _, layer := range s.Sources {
		servers = append(servers, launch.NeedsOf(s.servers[layer.File], layer.File != projectFile)...)
	}
	return client.Snapshot{
		Servers:      servers,
		Files:        files,
		Hooks:        launch.HooksOf(commands, Client.Variables.ForHooks(s.Dir)...),
		AddedFolders: launch.Paths(folders),
		TrustAdvice:  trustAdvice(launch, user),
	}
}

// within returns "" if there is no dir.
func within(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

func flagsOf(launch client.Launch) (flags settings) {
	list := func(name string) (items []string) {
		for _, value := range launch.Flag(name) {
			for item := range strings.SplitSeq(value, ",") {
				items = append(items, strings.TrimSpace(item))
			}
		}
		return items
	}
	has := func(names ...string) bool {
		return launch.Flag(names...) != nil ||
			slices.ContainsFunc(launch.Argv, func(arg string) bool { return slices.Contains(names, arg) })
	}
	if modes := list("--approval-mode"); modes != nil {
		flags.General.Mode = modes[len(modes)-1]
	} else if has("--yolo", "-y") {
		flags.General.Mode = yoloMode
	}
	flags.Tools.Allowed = list("--allowed-tools")
	flags.MCP.Allowed = list("--allowed-mcp-server-names")
	flags.Context.Folders = list("--include-directories")
	flags.PolicyPaths = list("--policy")
	flags.AdminPolicyPaths = list("--admin-policy")
	flags.Unattended = has("--prompt", "-p")
	flags.Resumes = has("--resume", "-r")
	return flags
}

func stored[T settings | policyFile](value T) []byte {
	// These types always encode.
	content, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return redact.JSON(content)
}

func (s *snapshot) addSettings(name, file string) {
	if file == "" {
		return
	}
	s.AddParsed(name, file, s.Dir, func(content []byte) ([]byte, error) {
		parsed, err := parseSettings(content)
		s.sources = append(s.sources, source{settings: parsed})
		if len(parsed.Servers) > 0 {
			s.servers[name] = parseServers(content)
		}
		return stored(parsed), err
	})
}

func (s *snapshot) addAllPolicies(system, user, project string) {
	s.addPolicies(policyFile{Tier: adminTier}, system)
	admin := policyFile{Tier: adminTier}
	if s.policies > 0 {
		admin.Skipped = "the client ignores other admin policies once " + system + " has any; move it there"
	}
	s.addPolicies(admin, s.named(func(s settings) []string { return s.AdminPolicyPaths })...)

	named := s.named(func(s settings) []string { return s.PolicyPaths })
	s.addPolicies(policyFile{Tier: userTier}, named...)
	usual := policyFile{Tier: userTier}
	if len(named) > 0 {
		usual.Skipped = "--policy and policyPaths replace the user's folder of policies; name that too"
	}
	s.addPolicies(usual, user)
	const projectSkipped = "the client does not load a project's policies; name the folder with --policy"
	s.addPolicies(policyFile{Skipped: projectSkipped}, project)
}

// named returns the places that a flag names, or else those of all the settings.
func (s *snapshot) named(of func(settings) []string) (places []string) {
	places = of(s.flags)
	if places == nil {
		for place := range s.sources.merged(of) {
			places = append(places, place)
		}
	}
	return places
}

// addPolicies takes files and folders, whose policies get the Tier and Skipped of as.
func (s *snapshot) addPolicies(as policyFile, places ...string) {
	for _, place := range places {
		if place == "" {
			continue
		}
		if rest, inHome := strings.CutPrefix(place, "~/"); inHome {
			place = filepath.Join(s.Home, rest)
		}
		place = paths.Absolute(s.Dir, place)
		entries, err := os.ReadDir(place)
		if err != nil {
			s.addPolicy(as, place)
		}
		for _, entry := range entries {
			as := as
			if entry.Type() == fs.ModeSymlink {
				as.Skipped = cmp.Or(as.Skipped,
					"the client skips symbolic links in a folder of policies; copy the file")
			}
			if !entry.IsDir() {
				s.addPolicy(as, filepath.Join(place, entry.Name()))
			}
		}
	}
}

func (s *snapshot) addPolicy(as policyFile, file string) {
	isTaken := func(layer client.Layer) bool { return paths.Absolute(s.Dir, layer.Origin) == file }
	if filepath.Ext(file) != ".toml" || slices.ContainsFunc(s.Sources, isTaken) {
		return
	}
	s.policies++
	name := fmt.Sprintf("%s%d.json", policyPrefix, s.policies)
	s.AddParsed(name, file, s.Dir, func(content []byte) (_ []byte, err error) {
		as.Rules, err = parsePolicies(content)
		return stored(as), err
	})
}

// trustAdvice returns "" if the launch, or the list in the user's folder, says whether the working folder is trusted.
func trustAdvice(launch client.Launch, user string) string {
	if launch.Getenv("GEMINI_CLI_TRUST_WORKSPACE") != "" || slices.Contains(launch.Argv, "--skip-trust") {
		return ""
	}
	var levels map[string]string
	list := cmp.Or(launch.Folder("GEMINI_CLI_TRUSTED_FOLDERS_PATH", ""), within(user, "trustedFolders.json"))
	if content, err := launch.ReadFile(list); err == nil && json.Unmarshal(content, &levels) != nil {
		return "" // it may have comments, and an answer among them
	}
	for folder, level := range levels {
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if paths.Within(launch.Dir, folder) {
			return ""
		}
	}
	return "answer it once without roguard, or give it --skip-trust"
}
