package claude

import (
	"path"
	"slices"
	"strings"
)

// A commandRule is the pattern in Bash(...), as the texts that it stands for. Each may have wildcards.
type commandRule []string

func compileCommand(pattern string) commandRule {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		return commandRule{prefix, prefix + " *"}
	}
	// A last word that is the only wildcard may be missing.
	if prefix, ok := strings.CutSuffix(pattern, " *"); ok && !strings.Contains(prefix, "*") {
		return commandRule{prefix, pattern}
	}
	return commandRule{pattern}
}

// runs goes by the words as they stand, as the client does: `git -C x commit` is not `git commit`.
func (r commandRule) runs(argv []string) bool {
	if len(argv) == 0 || isWrapper(argv) {
		return false
	}
	whole := strings.Join(argv, " ")
	short := path.Base(argv[0]) + whole[len(argv[0]):]
	return slices.ContainsFunc(r, func(pattern string) bool {
		return matchesWildcards(pattern, whole) || matchesWildcards(pattern, short)
	})
}

// isWrapper reports whether argv is the client's shell for a call, or its sandbox around that.
func isWrapper(argv []string) bool {
	return slices.ContainsFunc(argv, func(arg string) bool {
		return strings.Contains(arg, "eval ") && strings.Contains(arg, " pwd -P ")
	})
}

// matchesWildcards lets each star in pattern stand for any text.
func matchesWildcards(pattern, text string) bool {
	first, pattern, more := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !more {
		return ok && text == ""
	}
	for {
		var part string
		part, pattern, more = strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
		if !ok {
			return false
		}
	}
}

// isAboutProgram is false for a pattern with shell syntax, which no process's arguments
// show, and for one on another of the tool's parameters.
func isAboutProgram(pattern string) bool {
	return !isAboutParameter(pattern) && !strings.ContainsAny(pattern, "|&;<>()$`\\'\"")
}

func isAboutParameter(pattern string) bool {
	name, _, hasValue := strings.Cut(strings.TrimSuffix(pattern, ":*"), ":")
	parameters := []string{"description", "timeout", "run_in_background", "dangerouslyDisableSandbox"}
	return hasValue && slices.Contains(parameters, name)
}

// intendedCommand returns what was meant by a pattern that the client takes too literally.
func intendedCommand(pattern string) string {
	pattern = strings.TrimSpace(pattern)
	if rest, ok := strings.CutPrefix(pattern, "command:"); ok && rest != "*" {
		pattern = rest
	}
	prefix, ok := strings.CutSuffix(pattern, ":*")
	prefix = strings.TrimSpace(prefix)
	switch {
	case !ok:
		return pattern
	case strings.Contains(prefix, "*"): // before :* a star is only a star
		return strings.TrimSuffix(prefix, "*") + "*"
	}
	return prefix + ":*"
}
