package console

import (
	"fmt"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/doctor"
)

// Finding returns the lines about one tier.
func Finding(f doctor.Finding) (lines []string) {
	add := func(tier audit.Tier, label, text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, fmt.Sprintf("%-10s %-6s %s", tier, label, strings.TrimSuffix(line, "\n")))
			tier = ""
			label = ""
		}
	}
	if f.Problem == "" {
		add(f.Tier, "works", "one write was refused, one went through, and the log of both verifies")
	}
	add(f.Tier, "FAILS", f.Problem)
	add("", "fix", f.Fix)
	for _, note := range f.Notes {
		add("", "note", note)
	}
	return lines
}
