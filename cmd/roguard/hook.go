package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A call's input and its whole result come to a hook.
const maxHookInput = 256 << 20

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Answer a client's hook: brief the agent, explain refusals, and hold it to the requirements",
		Long: `Answer a client's hook: brief the agent, explain refusals, and hold it to the requirements.

The client calls this, with the hook's JSON on standard input. Outside a run it does nothing.`,
		Example:   `  echo '{"hook_event_name": "Stop"}' | roguard hook claude`,
		Args:      takes(1, 1),
		ValidArgs: clientNames(hasHooks),
		RunE:      func(_ *cobra.Command, args []string) error { return hook(args[0]) },
	}
}

func hook(name string) error {
	named, err := clientNamed(name, hasHooks)
	if err != nil {
		return err
	}
	// Even with nothing to do it reads, since a client may take a closed pipe for a failure.
	input, err := io.ReadAll(io.LimitReader(os.Stdin, maxHookInput))
	var call client.HookCall
	if err == nil {
		call, err = client.ReadHookCall(input)
	}
	if err != nil {
		_, askErr := control.AskInside(control.Question{Topic: control.Start})
		if errors.Is(askErr, control.ErrNoRun) {
			return nil
		}
		return fmt.Errorf("cannot use the hook's input: %w; it must be what %s sends to a hook", err, name)
	}
	dialect := named.Hooks.Dialect()
	question := control.Question{Call: control.HashOf(call.ID), Command: control.HashOf(redact.Text(call.Command))}
	if call.Command == "" && call.File != "" {
		question.Command = control.HashOfFile(call.File)
	}
	switch {
	case call.Event == dialect.Start:
		question.Topic = control.Start
	case call.Event == dialect.Stop:
		question.Topic = control.Stop
	case slices.Contains(dialect.AfterCall, call.Event):
		question.Topic = control.AfterCall
	default:
		return nil
	}
	answer, err := control.AskInside(question)
	if errors.Is(err, control.ErrNoRun) {
		return nil
	}
	if err == nil {
		_, err = os.Stdout.Write(dialect.Reply(call.Event, answer.Note, answer.Objection, answer.UserMessage))
	}
	return err
}

func hasHooks(c *client.Client) bool    { return c.Hooks != nil }
func hasControls(c *client.Client) bool { return c.Controls != nil }

// clientNames lists the clients that have the part which a command needs.
func clientNames(hasPart func(*client.Client) bool) (names []string) {
	for _, c := range registry.All() {
		if hasPart(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

func clientNamed(name string, hasPart func(*client.Client) bool) (*client.Client, error) {
	if names := clientNames(hasPart); !slices.Contains(names, name) {
		return nil, fmt.Errorf("unknown client %q; use %s", name, strings.Join(names, ", "))
	}
	return registry.Named(name), nil
}
