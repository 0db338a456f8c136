package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/shell"
)

// requireValid parses each use of roguard in a script, and returns how many there are.
func requireValid(t *testing.T, script string) (uses int) {
	t.Helper()
	for _, command := range shell.Commands(script, "SEAL=x") {
		if argv := command.Argv; len(argv) > 0 && argv[0] == "roguard" {
			cmd, args, err := rootCommand().Find(argv[1:])
			require.NoError(t, err, argv)
			cmd.InitDefaultHelpFlag()
			require.NoError(t, cmd.ParseFlags(args), argv)
			require.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), argv)
			uses++
		}
	}
	return uses
}

func TestEveryHelpHasExamplesThatParse(t *testing.T) {
	for commands := []*cobra.Command{rootCommand()}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		assert.Contains(t, commands[0].Example, commands[0].CommandPath())
		if strings.HasPrefix(commands[0].Example, "  roguard") {
			assert.Positive(t, requireValid(t, commands[0].Example), commands[0].Name())
		}
	}
}
