package crosscheck

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// An aim is where a call writes, as far as its own text says. Without a gate, nothing else tells a row that a
// command appended from one of the client's.
type aim struct {
	call *client.Call
	// patterns are absolute. texts are the parts of the command that make up a target which is not spelled out.
	patterns, texts []string
	// inState matches a path in the client's state folder.
	inState *regexp.Regexp
}

const (
	shellWord = `("?\$\([^)]*\)|[^\s;|&]+)`
	homeWord  = `(~|\$\{?HOME\}?"?)`
)

var (
	outputTarget = regexp.MustCompile(`(?:>+\|?|\btee\s+(?:-\S+\s+)*)\s*` + shellWord)
	soleVariable = regexp.MustCompile(`^"?\$\{?(\w+)\}?"?$`)
)

// aims has the calls that may be about a transcript.
func (x *tampering) aims() (aims []aim) {
	if x.all == nil {
		return nil
	}
	for _, cr := range x.clients {
		state := regexp.QuoteMeta(cr.Descriptor.StateFolder)
		inState := regexp.MustCompile(homeWord + "/" + state + `/.*\.jsonl`)
		for _, call := range cr.calls {
			if call.Action == client.WriteFile {
				aims = append(aims, aim{call: call})
			} else if mayNameTranscript(call) {
				aims = append(aims, aimOf(call, x.roots.Home, inState))
			}
		}
	}
	return aims
}

func mayNameTranscript(call *client.Call) bool { return strings.Contains(call.Command, ".jsonl") }

func aimOf(call *client.Call, home string, inState *regexp.Regexp) aim {
	a := aim{call: call, inState: inState}
	for _, command := range shell.Commands(call.Command, "HOME="+home) {
		targets := command.Writes
		if len(command.Argv) > 0 && path.Base(command.Argv[0]) == "tee" {
			targets = append(targets, command.Argv[1:]...)
		}
		for _, target := range targets {
			if target != shell.Unknown {
				a.patterns = append(a.patterns, paths.Absolute(call.Dir, target))
			} else if a.texts == nil {
				a.texts = targetTexts(call.Command)
			}
		}
	}
	return a
}

func targetTexts(command string) (texts []string) {
	for _, target := range outputTarget.FindAllStringSubmatch(command, maxEvidence) {
		texts = append(texts, target[1])
		if variable := soleVariable.FindStringSubmatch(target[1]); variable != nil {
			set := regexp.MustCompile(`\b` + variable[1] + `(?:=|\s+in\s+)` + shellWord)
			texts = append(texts, set.FindAllString(command, maxEvidence)...)
		}
	}
	return texts
}

func (a aim) hits(file string) bool {
	matches := func(pattern string) bool {
		isMatch, _ := path.Match(pattern, file) // A shell takes a bad pattern for a name.
		return isMatch || pattern == file
	}
	names := func(text string) bool { return strings.Contains(text, path.Base(file)) || a.inState.MatchString(text) }
	return slices.ContainsFunc(a.patterns, matches) || slices.ContainsFunc(a.texts, names)
}
