package client

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// NewRefusal works out which paths a call was refused over. A redirection's
// target is one of them if the client's reason quotes it.
func NewRefusal(by ControlKind, call *Call, reason string) *Refusal {
	refusal := &Refusal{By: by}
	switch call.Action {
	case WriteFile:
		refusal.Writes = slices.Clone(call.Paths)
	case ReadFile:
		refusal.Reads = slices.Clone(call.Paths)
	default:
	}
	inPlace := true // a cd makes relative paths uncertain
	for _, command := range shell.Commands(call.Command) {
		inPlace = inPlace && !slices.Contains(command.Argv, "cd")
		for _, word := range slices.Concat(command.Argv, command.Writes) {
			file := paths.Absolute(call.Dir, word)
			if inPlace && slices.Contains(command.Writes, word) && strings.Contains(reason, word) {
				refusal.Writes = append(refusal.Writes, file)
			} else {
				refusal.Mentions = append(refusal.Mentions, file)
			}
		}
	}
	return refusal
}
