package tempname

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// Claude Code prepares these mount points itself, before it starts bubblewrap.
var preparedByClaude = regexp.MustCompile(`(^|/)(\.git/.+|\.claude(/\.cc-writes)?)$`)

// IsPlaceholder reports whether c makes a mount point for a client's sandbox.
// That goes by who asks: the user's own deny rules can make any name one.
func IsPlaceholder(c Creation) bool {
	return isBubblewrap(c.By) || isClaude(c.By) && preparedByClaude.MatchString(c.Path)
}

// Codex carries a bubblewrap of its own, for machines that have none.
func isBubblewrap(p *audit.Process) bool {
	return program(p) == "bwrap" || program(p) == "codex" && len(p.Argv) > 0 && p.Argv[0] == "bwrap"
}

// Its program is claude or claude.exe, a file named after its version, or a script.
func isClaude(p *audit.Process) bool {
	if name := program(p); name == "node" || name == "bun" {
		return slices.ContainsFunc(p.Argv[:min(len(p.Argv), 2)], func(arg string) bool {
			return path.Base(arg) == "claude" || strings.Contains(arg, "@anthropic-ai/claude-code/")
		})
	}
	return strings.TrimSuffix(program(p), ".exe") == "claude" || p != nil && strings.Contains(p.Exe, "/claude/versions/")
}
