package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/paths"
)

const indexName = "index.json"

// An index keeps what is needed to interpret the stored settings on another machine.
type index struct {
	Dir     string   `json:"dir"`
	Home    string   `json:"home"`
	Sources []source `json:"sources"`
}

// A source is one layer of settings.
type source struct {
	// File is the stored copy's name, and Origin what the user knows it as.
	File   string `json:"file"`
	Origin string `json:"origin"`
	// Root is what a rule's leading "/" stands for.
	Root string `json:"root"`
	// Error says why there is no copy.
	Error string `json:"error,omitempty"`
}

type settings struct {
	Permissions struct {
		Deny []string `json:"deny"`
	} `json:"permissions"`
	Hooks map[string][]hookGroup `json:"hooks,omitempty"`
}

type hookGroup struct {
	Matcher string `json:"matcher"`
	Hooks   []struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	} `json:"hooks"`
}

func parseSettings(content []byte) (s settings, err error) {
	err = json.Unmarshal(bytes.TrimPrefix(content, byteOrderMark), &s)
	return s, err
}

type snapshot struct {
	harness.Snapshot
	index index
}

// Snapshot implements harness.Harness.
func (h Harness) Snapshot(launch harness.Launch) harness.Snapshot {
	s := snapshot{index: index{Dir: launch.Dir, Home: launch.Getenv("HOME")}}
	s.addFile("managed.json", h.Managed, filepath.Dir(h.Managed))
	if config := configDir(launch); config != "" {
		s.addFile("user.json", filepath.Join(config, "settings.json"), config)
	}
	s.addFile("project.json", filepath.Join(launch.Dir, ".claude/settings.json"), launch.Dir)
	s.addFile("local.json", filepath.Join(launch.Dir, ".claude/settings.local.json"), launch.Dir)
	// Only the last --settings counts.
	if values := flagValues(launch.Argv, "--settings"); values != nil {
		if value := values[len(values)-1]; strings.HasPrefix(strings.TrimSpace(value), "{") {
			s.add(source{File: "flag.json", Origin: "--settings", Root: launch.Dir}, []byte(value))
		} else {
			file := paths.Absolute(launch.Dir, value)
			s.addFile("flag.json", file, filepath.Dir(file))
		}
	}
	var disallowed settings
	if disallowed.Permissions.Deny = disallowedTools(launch.Argv); disallowed.Permissions.Deny != nil {
		s.add(source{File: "disallowed-tools.json", Origin: "--disallowedTools", Root: launch.Dir}, encode(disallowed))
	}
	if s.index.Sources != nil {
		s.Files = append(s.Files, harness.File{Name: indexName, Content: encode(s.index)})
	}
	return s.Snapshot
}

var errNotRegular = errors.New("not a regular file")

func (s *snapshot) addFile(name, file, root string) {
	src := source{File: name, Origin: file, Root: root}
	if rel, inside := paths.Relative(file, s.index.Dir); inside {
		src.Origin = rel
	}
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	// Reading a pipe would take its content away from the client.
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	var content []byte
	if err == nil {
		content, err = os.ReadFile(file)
	}
	if err != nil {
		src.Error = err.Error()
		s.index.Sources = append(s.index.Sources, src)
		return
	}
	s.add(src, content)
}

func (s *snapshot) add(src source, content []byte) {
	s.index.Sources = append(s.index.Sources, src)
	s.Files = append(s.Files, harness.File{Name: src.File, Content: maskSettings(content)})
	parsed, _ := parseSettings(content) // Controls reports what does not parse
	for _, hook := range hooksOf(parsed, src) {
		s.HookScripts = append(s.HookScripts, scriptsOf(hook.Command, s.index.Dir)...)
	}
}

var toolRule = regexp.MustCompile(`[^\s,(]+(?:\([^)]*\))?`)

// disallowedTools reads a flag that takes every argument up to the next flag.
func disallowedTools(argv []string) (rules []string) {
	taking := false
	for _, arg := range argv {
		if strings.HasPrefix(arg, "-") {
			name, value, _ := strings.Cut(arg, "=")
			taking, arg = name == "--disallowedTools" || name == "--disallowed-tools", value
		}
		if taking {
			rules = append(rules, toolRule.FindAllString(arg, -1)...)
		}
	}
	return rules
}

func encode[T settings | index](value T) []byte {
	data, _ := json.MarshalIndent(value, "", "  ") // these types always encode
	return append(data, '\n')
}
