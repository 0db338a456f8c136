package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/shell"
)

// DefaultMaxTurns is the default for Goal.MaxTurns.
const DefaultMaxTurns = 20

// A Goal says when an unattended run is done. Its commands are for /bin/sh.
type Goal struct {
	// Require are the commands that must exit 0.
	Require []string
	// AfterEdit are run on each file that a tool call changes, which {} stands for.
	AfterEdit []string
	// MaxTurns is how many turns the agent gets to meet the requirements. In the flags, 0 leaves it to the file.
	MaxTurns int
}

func (g *Goal) addFlags(flags Goal) error {
	for _, command := range flags.Require {
		if err := g.require(command); err != nil {
			return fmt.Errorf("--require %w", err)
		}
	}
	for _, command := range flags.AfterEdit {
		if err := g.afterEdit(command); err != nil {
			return fmt.Errorf("--after-edit %w", err)
		}
	}
	if flags.MaxTurns < 0 {
		return fmt.Errorf("--max-turns is %d; give 1 or more", flags.MaxTurns)
	}
	g.MaxTurns = cmp.Or(flags.MaxTurns, g.MaxTurns, DefaultMaxTurns)
	return nil
}

func (g *Goal) require(command string) error { return addCommand(&g.Require, command) }

func (g *Goal) afterEdit(command string) error {
	if err := addCommand(&g.AfterEdit, command); err != nil {
		return err
	}
	if _, _, err := shell.WithArgument(command); err != nil {
		return fmt.Errorf("%q: %w", command, err)
	}
	return nil
}

const maxCommandBytes = 8 << 10

func addCommand(list *[]string, command string) error {
	command = strings.TrimSpace(command)
	if len(command) > maxCommandBytes {
		return fmt.Errorf("%.40q…: it is longer than %d KiB; put it in a script", command, maxCommandBytes>>10)
	}
	// A command that does nothing would always pass, and one that does not parse never would.
	if err := shell.Validate(command); err != nil {
		return fmt.Errorf("%q: %w", command, err)
	}
	if !slices.Contains(*list, command) {
		*list = append(*list, command)
	}
	return nil
}
