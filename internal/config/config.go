// Package config reads what the user asked for, in roguard.toml and in flags. It checks
// the words, and leaves the meaning of patterns to package policy.
package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/toolchain"
)

// Flags are what the command line adds to the rules file.
type Flags struct {
	Allow, Deny, DenyRead, Presets []string
	Goal                           Goal
}

// A Config is what the file and the flags say together.
type Config struct {
	// File is the absolute path of the rules file, or "" if there is none.
	File string
	// FileRules are kept apart from FlagRules, because a project's file is trusted less than the user.
	FileRules, FlagRules []audit.Rule
	// Presets has those of the flags last.
	Presets []Preset
	Goal    Goal
}

// A Preset is a preset's name as the user gave it, and where.
type Preset struct{ Name, Origin string }

// CommandLine is the origin of whatever a flag asks for.
const CommandLine = "command line"

// Read returns the configuration for dir. It reads file, or if that is "" dir's own rules file, if there is one.
func Read(dir, file string, flags Flags) (*Config, error) {
	c, err := readFile(dir, file)
	if err != nil {
		return nil, err
	}
	c.addRules(audit.RuleAllow, flags.Allow)
	c.addRules(audit.RuleDeny, flags.Deny)
	c.addRules(audit.RuleDenyRead, flags.DenyRead)
	for _, name := range flags.Presets {
		c.Presets = append(c.Presets, Preset{name, CommandLine})
	}
	known := append([]string{toolchain.AutoPreset}, toolchain.PresetNames()...)
	for _, preset := range c.Presets {
		if !slices.Contains(known, preset.Name) {
			return nil, fmt.Errorf("%s: %w", preset.Origin, unknown("preset", preset.Name, known))
		}
	}
	return c, c.Goal.addFlags(flags.Goal)
}

func (c *Config) addRules(kind audit.RuleKind, patterns []string) {
	for _, pattern := range patterns {
		c.FlagRules = append(c.FlagRules, audit.Rule{Kind: kind, Pattern: pattern, Origin: CommandLine})
	}
}

// unknown builds the error for a misspelt word.
func unknown(what, word string, known []string) error {
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(word), to) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %q; did you mean %q? (known: %s)", what, word, nearest, strings.Join(known, ", "))
}
