package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// habits is the noise in the home folder, by paths relative to that: what tools try there, and do as well without.
// What a tool needs for its work does not belong here, since the user must then learn the path.
var habits = []Noise{
	{By: anyProgram, Op: keepsOwnHistory},
	{By: isClient, Op: keepsOwnInstallation},
	{Paths: `^\.(viminf[a-z](\.tmp)?|lesshs[tQ]|wget-hsts)$`, By: anyOf("vi", "less", "wget"), Op: anyRequest},
	{Paths: upTo(`.local/state/(lesshs[tQ]|nvim|vim)`), By: anyOf("vi", "nvim", "less"), Op: anyRequest},

	// Each of Go's programs counts its starts.
	{Paths: `^\.config/go/telemetry/(local|upload)(/|$)`, By: anyProgram, Op: changes},
	{Paths: upTo(`.config/go/telemetry/local`), By: isGoAtWork, Op: changes},
	// go build notes the version of the main module in the module cache, if it can.
	{Paths: `^go(/pkg(/mod)?)?$`, By: isGoBuilding, Op: changes},
	{Paths: upTo(`.npm/(_logs|_update-notifier-last-checked)`), By: program("node"), Op: changes},
	{Paths: upTo(`.config/configstore/update-notifier-.+`), By: program("node"), Op: changes},
	// Yarn 1 looks for a place for global programs before it runs any script.
	{Paths: `^\.yarn(/bin)?$`, By: runsScriptOfYarn, Op: changes},
	// Vitest then keeps the token for its API in node_modules.
	{Paths: upTo(`.local/share/vitest`), By: isJavaScript, Op: changes},
	// These keep the ids for their telemetry.
	{Paths: upTo(`.config/nextjs-nodejs`), By: isJavaScript, Op: changes},
	{Paths: upTo(`.config/turborepo/telemetry(\.json.*)`), By: program("turbo"), Op: changes},
	// Cargo goes on without its locks, and without its record of what was last used.
	{Paths: upTo(`.cargo/\.(package-cache(-mutate)?|global-cache(-journal)?)`), By: program("cargo"), Op: changes},
	{Paths: upTo(`.java/(fonts|\.userPrefs)`), By: program("java"), Op: changes},
	// CMake only warns if export(PACKAGE) cannot offer the build to the user's other projects.
	{Paths: upTo(`.cmake/packages`), By: program("cmake"), Op: changes},
	// ssh connects all the same if it cannot note a host's key.
	{Paths: upTo(`.ssh/known_hosts(\.\w+)?`), By: isSSH, Op: changes},
	{Paths: `^\.fontconfig(/|$)|^\.(fonts|local/share/fonts)(/.+)?/\.uuid[^/]*$`, By: anyProgram, Op: changes},

	// No call asks for what its shell, or git, reads as it starts.
	{
		Paths: `^\.(profile|bash(rc|_[a-z]+)|z(shrc|shenv|profile|login))$|/shell[-_]snapshots/`,
		By:    isShell, Op: allowedRead,
	},
	{Paths: `^\.(gitconfig|config/git/(config|ignore|attributes))$`, By: isGit, Op: allowedRead},
}

var knownHabits = compiled(habits)

// IsRoutineInHome is IsRoutine for an event whose paths are relative to the home folder.
func IsRoutineInHome(e *audit.Event) bool {
	return isAmong(knownHabits, e) || e.Rule.Kind != audit.RuleCredential && IsRoutine(e)
}

// HoldsCache reports whether a path in the home folder is, or leads to, a preset's cache. A tool makes
// such a folder both for what it can do without and for what it cannot.
func HoldsCache(folder string) bool {
	isWithin := func(place string) bool { return paths.Within(place, "$HOME/"+folder) }
	holds := func(c Cache) bool { return slices.ContainsFunc(c.From, isWithin) }
	return slices.ContainsFunc(WithPresets(), func(t Tool) bool { return slices.ContainsFunc(t.Preset.Caches, holds) })
}

// TriesKeys reports whether p opens the user's keys even if it can log in without them, as through an agent.
func TriesKeys(p *audit.Process) bool { return p != nil && isSSH(p) }

// upTo returns a value for Noise.Paths: a path, what lies in it, and the folders on the way to it.
// The path is a regular expression from its first bracket on, and a dot before that is a dot.
func upTo(name string) string {
	plain := name
	if at := strings.IndexAny(name, `(\+`); at >= 0 {
		plain = name[:at]
	}
	dir, _ := path.Split(plain)
	patterns := []string{regexp.QuoteMeta(dir) + name[len(dir):] + `(/.*)?`}
	for dir = path.Clean(dir); dir != "."; dir = path.Dir(dir) {
		patterns = append(patterns, regexp.QuoteMeta(dir))
	}
	return `^(` + strings.Join(patterns, "|") + `)$`
}

func anyProgram(*audit.Process) bool { return true }
func anyRequest(*audit.Event) bool   { return true }
func isSSH(p *audit.Process) bool    { return path.Base(p.Exe) == "ssh" }

func allowedRead(e *audit.Event) bool { return e.Op == audit.OpRead && e.Decision == audit.Allow }

func anyOf(names ...string) func(*audit.Process) bool {
	return func(p *audit.Process) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isProgram(p, name) })
	}
}

var isShell = anyOf("bash", "dash", "zsh", "ksh", "fish")

// isGoAtWork leaves out the commands whose very purpose is to write Go's settings.
func isGoAtWork(p *audit.Process) bool {
	isGo := isProgram(p, "go") || strings.Contains(p.Exe, "/pkg/tool/")
	return isGo && !slices.Contains(p.Argv, "telemetry") &&
		(!slices.Contains(p.Argv, "env") || !slices.Contains(p.Argv, "-w"))
}

func isGoBuilding(p *audit.Process) bool {
	verbs := strings.Fields("build run test vet list")
	return path.Base(p.Exe) == "go" && len(p.Argv) > 1 && slices.Contains(verbs, p.Argv[1])
}

func runsScriptOfYarn(p *audit.Process) bool {
	return runsPackage("yarn")(p) && !slices.Contains(p.Argv, "global") && !slices.Contains(p.Argv, "link")
}

func isClient(p *audit.Process) bool { return p.Actor.Client != "" }

// keepsOwnInstallation reports whether a client updates itself, locks the version that it runs, or
// registers with the desktop.
func keepsOwnInstallation(e *audit.Event) bool {
	isOwn := func(name string) bool {
		parts := strings.Split(name, "/")
		isOnTheWay := e.Op == audit.OpMkdir && (len(parts) <= 2 || name == ".local/share/applications")
		return parts[0] == ".local" && (isOnTheWay || strings.Contains(name, "/"+e.Process.Actor.Client))
	}
	return !e.Op.Reads() && isOwn(e.Path) && (e.To == "" || isOwn(e.To))
}

var historyFile = lazyRegexp(`^(?:\.|\.local/share/\w+/)([a-z]+)(?:_repl)?_history([-.][^/]*)?$`)

// keepsOwnHistory reports whether a prompt is at the history that bears its program's name, as psql is at
// .psql_history. An interpreter that was given a script has no prompt.
func keepsOwnHistory(e *audit.Event) bool {
	match := historyFile().FindStringSubmatch(e.Path)
	if match == nil || e.To != "" && !historyFile().MatchString(e.To) || !isProgram(e.Process, match[1]) {
		return false
	}
	args := e.Process.Argv[min(1, len(e.Process.Argv)):]
	script := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	asksForPrompt := func(arg string) bool { return !strings.HasPrefix(arg, "--") && strings.Contains(arg, "i") }
	isInterpreter := isShell(e.Process) || anyOf("python", "node")(e.Process)
	return !isInterpreter || script < 0 || slices.ContainsFunc(args[:script], asksForPrompt)
}
