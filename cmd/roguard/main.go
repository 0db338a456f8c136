// Roguard guards a folder while a coding agent works in it, logs every open and
// change, and checks that log against the agent's transcript.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/record/changes"
)

// Exit statuses. `run` also has those of a shell, from package sandbox.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitIncomplete = 3
	exitTimedOut   = 124
)

// An exitError ends roguard with a status, and a message if err is not nil.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return &exitError{status: status}
}

func main() {
	// A small heap would be collected every few milliseconds. Untouched, this takes no memory.
	ballast := make([]byte, 16<<20)
	status := execute()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// spareMemory is for a server: a large tree's nodes are most of its heap, and they stay.
func spareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "roguard",
		Short: "Guard a folder while a coding agent works in it, and show which controls held",
		Example: `  roguard run --allow src -- claude -p "Fix the login check"
  roguard report`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: refuseEmptyFlags,
	}
	root.AddCommand(runCommand(), mountCommand(), unmountCommand(), logCommand(), verifyCommand(), reportCommand(),
		explainCommand(), diffCommand(), undoCommand(), suggestCommand(), listCommand(), pruneCommand(), gateCommand(),
		allowCommand(), hookCommand(), initCommand(), doctorCommand(), versionCommand())
	root.PersistentFlags().BoolVarP(&quiet, "quiet", "q", false,
		"say nothing but errors, warnings, a verdict other than clean, and the seal")
	root.SetFlagErrorFunc(usageError)
	addCompletions(root)
	return root
}

func execute() int {
	cmd, err := rootCommand().ExecuteC()
	if err == nil {
		return 0
	}
	status := exitUsage
	switch cmd.Name() {
	case "run":
		status = sandbox.Status(err) // any lower status could be the command's own
	case "hook":
		status = exitFailed // a client takes 2 for an objection
	}
	if _, damaged := errors.AsType[*changes.DamageError](err); damaged {
		status = exitIncomplete
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		status = exit.status
		err = exit.err
	}
	if err != nil {
		say("%s", lineBreaks.ReplaceAllString(strings.TrimSpace(err.Error()), " "))
	}
	return status
}

var lineBreaks = regexp.MustCompile(`\s*\n\s*`)

// refuseEmptyFlags keeps an unset variable in a script from switching something off.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// takes checks the number of arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usageError(cmd, fmt.Errorf("usage: %s %s", cmd.Root().Name(), cmd.Use))
		}
		return nil
	}
}
