package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

const defaultCheckTimeout = 10 * time.Minute

// goalFlags are the part of GOAL that is not the policy's.
type goalFlags struct {
	noHooks      bool
	checkTimeout duration
}

func (f *goalFlags) addTo(cmd *cobra.Command, goal *policy.Goal) {
	flags := cmd.Flags()
	f.checkTimeout = duration(defaultCheckTimeout)
	flags.StringArrayVar(&goal.Require, "require", nil, "the work is done only when `COMMAND` exits 0 (repeatable)")
	flags.StringArrayVar(&goal.AfterEdit, "after-edit", nil,
		"run `COMMAND` on each file that a tool call changes, which {} stands for (repeatable)")
	flags.Var((*turns)(&goal.MaxTurns), "max-turns",
		"let the agent stop after this many turns, done or not (default "+strconv.Itoa(policy.DefaultMaxTurns)+")")
	flags.Var(&f.checkTimeout, "check-timeout", "end a --require or --after-edit command after this long")
	flags.BoolVar(&f.noHooks, "no-hooks", false, "do not add roguard's hooks to the client")
}

func (f *goalFlags) supervision() run.Supervision {
	return run.Supervision{CheckTimeout: time.Duration(f.checkTimeout), Hooks: !f.noHooks}
}

// turns is the value of --max-turns.
type turns int

func (t *turns) String() string { return strconv.Itoa(int(*t)) }
func (*turns) Type() string     { return "N" }

func (t *turns) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return errors.New("give a whole number, 1 or more")
	}
	*t = turns(n)
	return nil
}
