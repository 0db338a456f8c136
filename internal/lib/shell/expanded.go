package shell

import (
	"io"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Expanded returns the words of each simple command in script, as far as they can be told without running
// it. Unlike Commands it follows the script's own assignments, and only the part of a word that it cannot
// tell is Unknown. A redirected input comes last, and what cat pipes to a command comes after that.
func Expanded(script string, getenv func(name string) string) (commands [][]string) {
	file, err := parse(script)
	if err != nil {
		return nil
	}
	x := expander{getenv: getenv, assigned: map[string]string{}}
	piped := map[*syntax.Stmt][]*syntax.Word{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				x.assigned[node.Name.Value] = x.word(node.Value)
			}
		case *syntax.WordIter:
			if len(node.Items) > 0 {
				x.assigned[node.Name.Value] = x.word(node.Items[0])
			}
		case *syntax.BinaryCmd:
			if words := wordsOf(node.X); node.Op == syntax.Pipe && len(words) > 1 && words[0].Lit() == "cat" {
				piped[node.Y] = words[1:]
			}
		case *syntax.Stmt:
			var argv []string
			for _, word := range append(wordsOf(node), piped[node]...) {
				argv = append(argv, x.word(word))
			}
			if argv != nil {
				commands = append(commands, argv)
			}
		}
		return true
	})
	return commands
}

func wordsOf(statement *syntax.Stmt) (words []*syntax.Word) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	words = append(words, call.Args...)
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.RdrIn {
			words = append(words, redirect.Word)
		}
	}
	return words
}

type expander struct {
	getenv   func(name string) string
	assigned map[string]string
}

// word never splits: a folder's name may hold spaces, whether or not the script's author thought of that.
func (x *expander) word(word *syntax.Word) string {
	// A variable that has no value here may have one when the script runs, unless it is given a default.
	plain := map[string]bool{}
	syntax.Walk(word, func(node syntax.Node) bool {
		if param, ok := node.(*syntax.ParamExp); ok && param.Param != nil && !hasDefault(param) {
			plain[param.Param.Value] = true
		}
		return true
	})
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			value, isAssigned := x.assigned[name]
			if !isAssigned {
				value = x.getenv(name)
			}
			switch {
			case name == "IFS":
				return "\x01"
			case value == "" && plain[name]:
				return Unknown
			}
			return value
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unknownOutput)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return Unknown, nil },
	}
	values, err := expand.Fields(config, word)
	if err != nil {
		return Unknown
	}
	return strings.ReplaceAll(strings.Join(values, " "), unknownOutput, Unknown)
}

// unknownOutput stands in for Unknown, which a shell drops from a command's output.
const unknownOutput = "\x02"

func hasDefault(param *syntax.ParamExp) bool {
	return param.Exp != nil && (param.Exp.Op == syntax.DefaultUnset || param.Exp.Op == syntax.DefaultUnsetOrNull)
}
