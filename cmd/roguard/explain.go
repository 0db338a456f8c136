package main

import (
	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

func explainCommand() *cobra.Command {
	var options policy.Options
	var dir string
	cmd := &cobra.Command{
		Use:   "explain PATH",
		Short: "Show what the rules decide for a path, and which rule decides it",
		Example: "  roguard explain config/prod.yaml --allow src/auth\n" +
			"  roguard explain ~/notes/todo.md --allow ~/notes",
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := policy.Load(dir, options)
			if err == nil {
				p, err = run.Protected(p, nil)
			}
			if err != nil {
				return err
			}
			warn(p.Warnings())
			return printLines(console.Explain(p, args[0], run.Writable(p))...)
		},
	}
	cmd.Flags().StringVarP(&dir, "directory", "C", ".", "the guarded `DIR`, which a relative PATH starts from")
	addRuleFlags(cmd, &options)
	return cmd
}
