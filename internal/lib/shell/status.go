package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Reading is what a script's exit status says about some of the commands in it.
type Reading struct {
	// Found says that the script has any of them.
	Found bool
	// ZeroPasses says that status 0 means they all ran and succeeded, and
	// NonZeroFails that any other means one of them failed.
	ZeroPasses, NonZeroFails bool
}

// Status returns the Reading for the commands that are wanted, which it gets as Unwrap leaves them.
func Status(script string, wanted func(argv []string) bool) Reading {
	file, err := parse(script)
	if err != nil {
		return Reading{}
	}
	return (&statusReader{wanted: wanted}).list(file.Stmts)
}

type statusReader struct {
	wanted            func(argv []string) bool
	errexit, pipefail bool
}

// A step that is none of the wanted commands is taken to succeed if it is one of these.
var dependable = strings.Fields("cd pushd set export source . echo printf true tee tail head cat")

func (s *statusReader) list(statements []*syntax.Stmt) Reading {
	whole := Reading{ZeroPasses: true, NonZeroFails: true}
	for i, statement := range statements {
		r := s.statement(statement)
		_, isChain := statement.Cmd.(*syntax.BinaryCmd)
		switch {
		case s.errexit && (!isChain || i == len(statements)-1):
			whole = both(whole, r)
		case i == len(statements)-1 && !whole.Found:
			whole = r
		default:
			found := whole.Found || r.Found
			whole = Reading{Found: found, ZeroPasses: !found, NonZeroFails: !found}
		}
	}
	return whole
}

// both is for two steps that must each succeed. For one that has none of the
// commands, NonZeroFails says that it does not fail.
func both(a, b Reading) Reading {
	return Reading{
		Found:        a.Found || b.Found,
		ZeroPasses:   (a.ZeroPasses || !a.Found) && (b.ZeroPasses || !b.Found),
		NonZeroFails: a.NonZeroFails && b.NonZeroFails,
	}
}

func (s *statusReader) statement(statement *syntax.Stmt) Reading {
	r := s.command(statement.Cmd)
	if statement.Background || statement.Negated {
		return Reading{Found: r.Found}
	}
	return r
}

func (s *statusReader) command(command syntax.Command) Reading {
	switch command := command.(type) {
	case nil:
		return Reading{}
	case *syntax.Block:
		return s.list(command.Stmts)
	case *syntax.Subshell:
		inner := *s
		return inner.list(command.Stmts)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return s.statement(command.Stmt)
		}
	case *syntax.BinaryCmd:
		return s.chain(command)
	case *syntax.DeclClause:
		found := s.nestsWanted(command)
		return Reading{Found: found, NonZeroFails: !found}
	case *syntax.CallExpr:
		if !s.nestsWanted(command) {
			return s.call(Unwrap(argvOf(expand.ListEnviron(), command)))
		}
	}
	return Reading{Found: s.nestsWanted(command)}
}

func (s *statusReader) chain(chain *syntax.BinaryCmd) Reading {
	first, second := s.statement(chain.X), s.statement(chain.Y)
	switch isPipe := chain.Op == syntax.Pipe || chain.Op == syntax.PipeAll; {
	case chain.Op == syntax.AndStmt, isPipe && s.pipefail:
		return both(first, second)
	case isPipe && !first.Found:
		return second
	}
	return Reading{Found: first.Found || second.Found}
}

func (s *statusReader) call(argv []string) Reading {
	if len(argv) == 0 {
		return Reading{NonZeroFails: true}
	}
	if argv[0] == "set" {
		s.set(argv[1:])
	}
	if script, ok := Script(argv); ok {
		return Status(script, s.wanted)
	}
	if s.wanted(argv) {
		return Reading{Found: true, ZeroPasses: true, NonZeroFails: true}
	}
	return Reading{NonZeroFails: slices.Contains(dependable, argv[0])}
}

func (s *statusReader) set(args []string) {
	on := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
		if isFlag {
			on = arg[0] == '-'
		}
		if arg == "errexit" || isFlag && strings.Contains(arg, "e") {
			s.errexit = on
		} else if arg == "pipefail" {
			s.pipefail = on
		}
	}
}

// nestsWanted reports whether a wanted command is somewhere inside node, such as in a loop or a substitution.
func (s *statusReader) nestsWanted(node syntax.Node) (found bool) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		if call, ok := inner.(*syntax.CallExpr); ok && inner != node {
			found = found || (&statusReader{wanted: s.wanted}).call(Unwrap(argvOf(expand.ListEnviron(), call))).Found
		}
		return !found
	})
	return found
}
