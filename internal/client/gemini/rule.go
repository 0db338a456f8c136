package gemini

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A rule is a policy, or a setting that the client turns into one. The matching one of highest rank decides.
type rule struct {
	policy
	text, origin string
	rank         int
	// pattern is nil if it is about all of its tools' calls.
	pattern *regexp.Regexp
	// fix is set if it has no effect.
	fix string
	// exceptions are the stronger rules that let calls through.
	exceptions []*rule
}

func (r *rule) isAbout(call *client.Call) bool {
	return slices.ContainsFunc(r.tools(), func(name string) bool { return namesTool(name, call) })
}

func (r *rule) isAboutAny(tools ...string) bool {
	return slices.ContainsFunc(tools, func(tool string) bool { return r.isAbout(&client.Call{Tool: tool}) })
}

// matches takes the ways in which the arguments may have been written.
func (r *rule) matches(key string, spellings ...string) bool {
	return r.pattern == nil || slices.ContainsFunc(spellings, func(value string) bool {
		return r.pattern.MatchString(arguments(key, value))
	})
}

func (r *rule) excepts(tools []string, key string, spellings ...string) bool {
	return slices.ContainsFunc(r.exceptions, func(e *rule) bool {
		return e.isAboutAny(tools...) && e.matches(key, spellings...)
	})
}

func (r *rule) forbidsCommand(spellings ...string) bool {
	return r.matches(commandKey, spellings...) && !r.excepts([]string{shellTool}, commandKey, spellings...)
}

// control takes a pattern that fits a file's name to be about that file, and one
// that fits a command to be about that program, by whatever route they are reached.
func (r *rule) control(dir string) client.Control {
	c := client.Control{Kind: client.DenyRule, Text: r.text, Source: r.origin}
	if r.pattern == nil {
		c.Calls = func(call *client.Call) bool { return r.forbidsCall(call, dir) }
		return c
	}
	if edits := []string{writeTool, editTool}; r.isAboutAny(edits...) {
		c.Writes = ruleFiles{r, edits, dir}
	}
	if r.isAboutAny(readTool) {
		c.Reads = ruleFiles{r, []string{readTool}, dir}
	}
	if r.isAboutAny(shellTool) {
		c.Runs = r.forbidsProgram
		c.Calls = func(call *client.Call) bool {
			return call.Action == client.RunShell && r.forbidsCommand(call.Command)
		}
	}
	return c
}

// forbidsCall is for a rule with no pattern, whose exceptions may have one.
func (r *rule) forbidsCall(call *client.Call, dir string) bool {
	switch {
	case !r.isAbout(call):
		return false
	case call.Action == client.RunShell:
		// The client judges each part of a command too. Their quoting is lost here, so they only explain a refusal.
		return r.forbidsCommand(call.Command) ||
			call.Refusal != nil && slices.ContainsFunc(shell.Programs(call.Command), r.forbidsProgram)
	case len(call.Paths) > 0:
		return !r.excepts([]string{call.Tool}, fileKey, spellingsOf(call.Paths[0], dir)...)
	}
	return !slices.ContainsFunc(r.exceptions, func(e *rule) bool {
		return e.isAbout(call) && (e.pattern == nil || call.Refusal == nil)
	})
}

func (r *rule) forbidsProgram(argv []string) bool {
	// A script's commands have processes of their own.
	if _, isScript := shell.Script(argv); isScript || len(argv) == 0 {
		return false
	}
	rest := strings.Join(slices.Concat([]string{""}, argv[1:]), " ")
	return r.forbidsCommand(argv[0]+rest, path.Base(argv[0])+rest)
}

// spellingsOf ends with the absolute one.
func spellingsOf(file, dir string) []string {
	if rel, inside := paths.Relative(file, dir); inside {
		return []string{rel, "./" + rel, file}
	}
	return []string{file}
}

// ruleFiles is the client.Paths of a rule with a pattern.
type ruleFiles struct {
	*rule
	tools []string
	dir   string
}

func (f ruleFiles) Covers(file string) bool {
	all := spellingsOf(file, f.dir)
	meant := all
	// A word that happens to be in the project's own path is not about all its files.
	namesProject := strings.Contains(strings.ReplaceAll(f.Pattern, `\`, ""), f.dir)
	if len(all) > 1 && !namesProject && f.matches(fileKey, f.dir+"/") {
		meant = all[:1]
	}
	return f.matches(fileKey, meant...) && !f.excepts(f.tools, fileKey, all...)
}

// A regular expression does not say which folders it keeps to.
func (ruleFiles) Reaches(string) bool { return true }
func (ruleFiles) Holds(string) bool   { return true }
