package client

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A ServerEntry is an MCP server as the clients' settings give it. It may hold secrets, and is never stored.
type ServerEntry struct {
	// Command is "" if the server is remote.
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args"    toml:"args"`
	// The rest is of any type, so that a form which is new to us cannot make a whole file unreadable.
	Cwd     any `json:"cwd"     toml:"cwd"`
	Env     any `json:"env"     toml:"env"`
	URL     any `json:"url"     toml:"url"`
	HTTPURL any `json:"httpUrl" toml:"-"`
	Headers any `json:"headers" toml:"-"`
	Enabled any `json:"-"       toml:"enabled"`
	// These hold the bare names of variables.
	EnvVars        any `json:"-" toml:"env_vars"`
	TokenVariable  any `json:"-" toml:"bearer_token_env_var"`
	HeaderVariable any `json:"-" toml:"env_http_headers"`
}

// ServerNeeds are what a run must provide for one MCP server to start.
type ServerNeeds struct {
	Name string
	// IsUsers says that the user's own settings name it. A project's may be a stranger's, and so can grant nothing.
	IsUsers bool
	// Programs are the names of those that it may be started through.
	Programs []string
	// Scripts are the absolute paths of the programs that it runs.
	Scripts []string
	// Variables are those that the client hands on to it from its own environment.
	Variables []string
	// Files are the logs and journals that its entry names, by absolute path.
	Files []string
}

var (
	reference   = regexp.MustCompile(`\$\{?(\w+)`)
	programName = regexp.MustCompile(`[\w.-]+`)
	// journalName is of a kind that nothing runs or obeys, and that nobody writes by hand.
	journalName = regexp.MustCompile(`(\.log|[/._-](logs?|memory)([._-][^/]*)?\.(jsonl?|ndjson|txt))$`)
)

// NeedsOf describes the servers in one source of settings.
func (l Launch) NeedsOf(entries map[string]ServerEntry, isUsers bool) (all []ServerNeeds) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		if entry.Enabled == any(false) {
			continue
		}
		needs := ServerNeeds{Name: name, IsUsers: isUsers, Variables: entry.variables()}
		if entry.Command != "" {
			argv := l.expanded(append([]string{entry.Command}, entry.Args...))
			needs.Scripts = l.serverScripts(argv, l.expanded(textsIn(entry.Cwd)))
			needs.Programs = l.programsIn(argv, needs.Scripts)
			needs.Files = l.journalsIn(append(l.expanded(textsIn(entry.Env)), argv...))
		}
		all = append(all, needs)
	}
	return all
}

func (e ServerEntry) variables() []string {
	names := textsIn(e.EnvVars, e.TokenVariable, e.HeaderVariable)
	for _, text := range slices.Concat(textsIn(e.Command, e.Env, e.URL, e.HTTPURL, e.Headers), e.Args) {
		for _, match := range reference.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	// This is how a container is given one, unless the entry sets it.
	own, _ := e.Env.(map[string]any)
	for i, arg := range e.Args {
		if i > 0 && (e.Args[i-1] == "-e" || e.Args[i-1] == "--env") && own[arg] == nil {
			names = append(names, arg)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// textsIn returns the strings in decoded values, at any depth.
func textsIn(values ...any) (texts []string) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			texts = append(texts, value)
		case []any:
			texts = append(texts, textsIn(value...)...)
		case map[string]any:
			texts = append(texts, textsIn(slices.Collect(maps.Values(value))...)...)
		}
	}
	return texts
}

// expanded fills in $NAME, ${NAME} and ${NAME:-default}.
func (l Launch) expanded(texts []string) (filled []string) {
	for _, text := range texts {
		filled = append(filled, os.Expand(text, func(name string) string {
			name, fallback, _ := strings.Cut(name, ":-")
			if value := l.Getenv(name); value != "" {
				return value
			}
			if name == "CLAUDE_PROJECT_DIR" {
				return l.Dir
			}
			return fallback
		}))
	}
	return filled
}

// serverScripts leaves out what the project installs or builds, which must stay replaceable, and a package's name.
func (l Launch) serverScripts(argv, folders []string) []string {
	if at := slices.Index(argv, "--directory"); at > 0 && at+1 < len(argv) {
		folders = append(folders, argv[at+1])
		argv = slices.Concat(argv[:at], argv[at+2:])
	}
	var script strings.Builder
	for _, folder := range folders {
		script.WriteString("cd " + shell.Quote(folder) + "; ")
	}
	for _, word := range argv {
		script.WriteString(shell.Quote(word) + " ")
	}
	return slices.DeleteFunc(l.ScriptsOf([]string{script.String()}), func(file string) bool {
		name, isInside := paths.Relative(file, l.Dir)
		isPackage := strings.Contains(name, "@") || !scriptName.MatchString(filepath.Base(file))
		return isInside && toolchain.InBuildFolder(name) || !isFile(file) && isPackage
	})
}

// programsIn also looks into a shell script, since a server is often wrapped in one.
func (l Launch) programsIn(argv, scripts []string) []string {
	const maxBytes = 16 << 10
	texts := slices.Clone(argv)
	for _, script := range scripts {
		if info, err := os.Stat(script); err != nil || info.Size() > maxBytes {
			continue
		}
		content, _ := l.ReadFile(script) // What cannot be read starts nothing.
		if first, _, _ := strings.Cut(string(content), "\n"); strings.HasSuffix(script, ".sh") || isShebang(first) {
			texts = append(texts, string(content))
		}
	}
	return programName.FindAllString(strings.Join(texts, " "), -1)
}

func isShebang(line string) bool {
	return strings.HasPrefix(line, "#!") && !strings.Contains(line, "node") && !strings.Contains(line, "python")
}

// journalsIn takes values, and options of the form --log=FILE.
func (l Launch) journalsIn(words []string) (files []string) {
	for _, word := range words {
		if _, value, found := strings.Cut(word, "="); found && strings.HasPrefix(word, "-") {
			word = value
		}
		if file := paths.Untilde(word, l.Getenv("HOME")); filepath.IsAbs(file) && journalName.MatchString(file) {
			files = append(files, filepath.Clean(file))
		}
	}
	return files
}
