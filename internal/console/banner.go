// Package console lays out what the commands print, other than the report of a run.
package console

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// Banner returns the lines with which a run starts: what is guarded, and by which rules.
func Banner(header audit.Header) []string {
	verb, place := "guarding", header.Dir
	if header.Observe {
		verb = "observing, and refusing nothing in,"
	}
	if header.Mountpoint != header.Dir {
		place += " at " + header.Mountpoint
	}
	tier := string(header.Tier) + " tier"
	if header.Tier == audit.TierShared && header.Landlock > 0 {
		tier += fmt.Sprintf(", Landlock ABI %d", header.Landlock)
	}
	return append([]string{fmt.Sprintf("%s %s (%s)", verb, place, tier)}, describeRules(header)...)
}

func describeRules(header audit.Header) (lines []string) {
	list := func(kinds ...policy.Kind) {
		for _, kind := range kinds {
			if patterns := patternsOf(header, kind); patterns != "" {
				lines = append(lines, fmt.Sprintf("  %-10s %s", kind, patterns))
			}
		}
	}
	list(policy.Allow, policy.Preset)
	switch {
	case lines == nil:
		lines = []string{"  all of it is read-only"}
	case header.NoProtect:
		lines[len(lines)-1] += "; no names are protected"
	default:
		lines[len(lines)-1] += "; the rest, and protected names, are read-only"
	}
	list(policy.Deny, policy.DenyRead, policy.AllowRead)
	if len(header.Credentials) > 0 {
		lines = append(lines, "  hidden     credentials: "+strings.Join(header.Credentials, ", ")+" (see --allow-read)")
	}
	if len(header.Withheld) > 0 {
		lines = append(lines, "  withheld   "+strings.Join(header.Withheld, ", ")+" (see --pass-env)")
	}
	if len(header.Outside) > 0 {
		lines = append(lines, "  outside    "+describeOutside(header))
	}
	if slices.Contains(header.Roots, audit.Root{Path: header.Home}) {
		lines = append(lines, "  home       "+describeHome(header))
	}
	return lines
}

func patternsOf(header audit.Header, kind policy.Kind) string {
	var patterns []string
	for _, rule := range header.Rules {
		text := rule.Pattern
		if kind == policy.Preset && strings.HasPrefix(rule.Origin, "auto: ") {
			text += " (" + rule.Origin + ")"
		}
		if kind == policy.Preset && rule.Pattern == toolchain.AutoPreset {
			text += " (ignored names that are new or built)"
		}
		if rule.Kind == kind && !slices.Contains(patterns, text) {
			patterns = append(patterns, text)
		}
	}
	return strings.Join(patterns, ", ")
}

// FromHome lists folders, with ~ for the home folder.
func FromHome(folders ...string) string {
	home, _ := os.UserHomeDir()
	shown := slices.Clone(folders)
	for i, folder := range folders {
		if rel, inside := paths.Relative(folder, home); inside && home != "" {
			shown[i] = path.Join("~", rel)
		}
	}
	return strings.Join(shown, ", ")
}

func describeHome(header audit.Header) string {
	const guarded = "guarded, and each read is logged"
	if len(header.Unwatched) == 0 {
		return guarded
	}
	const most = 6
	var names []string
	for _, name := range header.Unwatched {
		// A client has several databases, and only the memory that each one's users share is not watched.
		if _, isSideFile := paths.SQLiteDatabase(name); isSideFile {
			name = path.Join(path.Dir(name), "*-shm")
		}
		names = append(names, FromHome(name))
	}
	return guarded + "; not watched: " + lists.Abbreviate(slices.Compact(names), most)
}

func describeOutside(header audit.Header) string {
	if slices.Contains(header.Outside, "/") {
		return "writable, and not guarded"
	}
	text := "read-only, but for " + describeWritable(header.Outside)
	if len(header.Hidden) > 0 {
		text += "; " + report.Count(len(header.Hidden), "container or session socket") + " hidden"
	}
	return text
}

// describeWritable only counts the tools' caches if there are many. The node preset alone has ten.
func describeWritable(writable []string) string {
	const most = 3
	if len(writable) <= most {
		return FromHome(writable...) // Finding the caches reads the tools' settings, which would delay the start.
	}
	var caches []string
	for _, cache := range toolchain.Caches() {
		caches = append(caches, paths.ResolveEach(cache.Folders()...)...)
	}
	others := lists.Without(writable, func(path string) bool { return slices.Contains(caches, path) })
	if count := len(writable) - len(others); count > most {
		return fmt.Sprintf("%s and %d caches of your tools", FromHome(others...), count)
	}
	return FromHome(writable...)
}
