// Package shell reads shell commands without running any part of them.
package shell

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands for a word whose value only running the script would tell.
const Unknown = "\x00"

// A Command is one simple command.
type Command struct {
	Argv []string
	// Writes are the targets of its output redirections.
	Writes []string
}

// maxScriptBytes is the longest argument that Linux starts a program with. The parser has no limit on its depth, and a
// longer script could overflow the stack.
const maxScriptBytes = 128 << 10

func parse(script string) (*syntax.File, error) {
	if len(script) > maxScriptBytes {
		return nil, errors.New("too long for a command")
	}
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

var outputRedirections = []syntax.RedirOperator{
	syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll,
}

// Commands returns the simple commands in script, in order, or none if it does
// not parse. Only the given variables, as NAME=value, are expanded.
func Commands(script string, variables ...string) (commands []Command) {
	file, err := parse(script)
	if err != nil {
		return nil
	}
	env := expand.ListEnviron(variables...)
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		var command Command
		if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
			command.Argv = argvOf(env, call)
		}
		for _, redirect := range statement.Redirs {
			if slices.Contains(outputRedirections, redirect.Op) {
				command.Writes = append(command.Writes, fields(env, redirect.Word)...)
			}
		}
		if command.Argv != nil || command.Writes != nil {
			commands = append(commands, command)
		}
		return true
	})
	return commands
}

func argvOf(env expand.Environ, call *syntax.CallExpr) (argv []string) {
	for _, word := range call.Args {
		argv = append(argv, fields(env, word)...)
	}
	return argv
}

func fields(env expand.Environ, word *syntax.Word) []string {
	// Most words are bare, and expanding costs more than parsing.
	if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\{~`) {
		return []string{text}
	}
	known := true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			known = known && node.Param != nil && env.Get(node.Param.Value).IsSet()
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			known = false
		}
		return known
	})
	if known {
		if values, err := expand.Fields(&expand.Config{Env: env}, word); err == nil {
			return values
		}
	}
	return []string{Unknown}
}

// Script returns the text that a shell was given to run with -c.
func Script(argv []string) (string, bool) {
	if len(argv) < 3 || !slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(argv[0])) {
		return "", false
	}
	hasScript := false
	for _, arg := range argv[1:] {
		if !strings.HasPrefix(arg, "-") {
			return arg, hasScript
		}
		hasScript = hasScript || !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	}
	return "", false
}
