// Package config reads what the user asked for, in the user's own file, in roguard.toml and in flags.
// It checks the words, and leaves the meaning of patterns to package policy.
package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/toolchain"
)

// Flags are what the command line adds to the files.
type Flags struct {
	Allow, Deny, DenyRead, Presets []string
	Goal                           Goal
	// Defaults says that the user's own file is read too.
	Defaults bool
}

// A Config is what the files and the flags say together. Its lists have the user's defaults first, and the flags last.
type Config struct {
	// File is the absolute path of the rules file, or "" if there is none.
	File    string
	Rules   []Rule
	Presets []Preset
	Goal    Goal
	// These three come from the user's own file alone. AllowOutside has "~" expanded.
	AllowRead             []audit.Rule
	PassEnv, AllowOutside []string
	Warnings              []string
}

// A Rule is one that the user gave.
type Rule struct {
	audit.Rule
	// MayGrantOutside is false for a project's file, which is trusted less than the user.
	MayGrantOutside bool
	// IsDefault says that it is meant for every run, so what it names may be missing from this one.
	IsDefault bool
}

// A Preset is a preset's name as the user gave it, and where.
type Preset struct {
	Name, Origin string
	// These are as in a Rule.
	MayGrantOutside, IsDefault bool
}

// CommandLine is the origin of whatever a flag asks for.
const CommandLine = "command line"

// Read returns the configuration for dir. It reads file, or if that is "" dir's own rules file, if there is one.
func Read(dir, file string, flags Flags) (*Config, error) {
	c := &Config{}
	if flags.Defaults {
		if err := c.readUserFile(dir); err != nil {
			return nil, err
		}
	}
	if err := c.readRulesFile(dir, file); err != nil {
		return nil, err
	}
	c.Rules = slices.DeleteFunc(c.Rules, func(rule Rule) bool { return isLifted(rule.Rule, flags.Allow) })
	c.addRules(audit.RuleAllow, flags.Allow)
	c.addRules(audit.RuleDeny, flags.Deny)
	c.addRules(audit.RuleDenyRead, flags.DenyRead)
	for _, name := range flags.Presets {
		c.Presets = append(c.Presets, Preset{Name: name, Origin: CommandLine, MayGrantOutside: true})
	}
	known := append([]string{toolchain.AutoPreset}, toolchain.PresetNames()...)
	for _, preset := range c.Presets {
		if !slices.Contains(known, preset.Name) {
			return nil, fmt.Errorf("%s: %w", preset.Origin, unknown("preset", preset.Name, known))
		}
	}
	return c, c.Goal.addFlags(flags.Goal)
}

// Lifting returns the value of --allow that takes an exception out of a file's allow rules. That is its own
// pattern, spelled so that it covers the same as a rule. It is "" for any other rule.
func Lifting(rule audit.Rule) string {
	text, isException := strings.CutPrefix(rule.Pattern, "!")
	switch {
	case rule.Kind != audit.RuleAllow || !isException || rule.Origin == CommandLine:
		return ""
	case glob.IsBare(text) && path.Clean(text) != ".":
		return "**/" + path.Clean(text)
	}
	return path.Clean(text)
}

// isLifted reports whether one of the values of --allow takes rule out.
func isLifted(rule audit.Rule, allow []string) bool {
	lifting := Lifting(rule)
	return slices.ContainsFunc(allow, func(pattern string) bool { return path.Clean(pattern) == lifting })
}

func (c *Config) addRules(kind audit.RuleKind, patterns []string) {
	for _, pattern := range patterns {
		rule := audit.Rule{Kind: kind, Pattern: pattern, Origin: CommandLine}
		c.Rules = append(c.Rules, Rule{Rule: rule, MayGrantOutside: true})
	}
}

// unknown builds the error for a misspelt word.
func unknown(what, word string, known []string) error {
	distance := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(word), to) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %q; did you mean %q? (known: %s)", what, word, nearest, strings.Join(known, ", "))
}
