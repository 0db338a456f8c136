package codex

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/syntax"
)

// A prefix is a rule's pattern: for each of a command's first words, what it may be.
type prefix [][]string

// prefixOf returns the one that has a single choice for each word.
func prefixOf(words []string) prefix { return slices.Collect(slices.Chunk(words, 1)) }

// matches also takes a program by any path, as the client does.
func (p prefix) matches(argv []string) bool {
	if len(p) == 0 || len(argv) < len(p) {
		return false
	}
	for i, choices := range p {
		if !slices.Contains(choices, argv[i]) && (i > 0 || !slices.Contains(choices, path.Base(argv[0]))) {
			return false
		}
	}
	return true
}

// String gives the rule as it is written.
func (p prefix) String() string {
	var words []string
	for _, choices := range p {
		var quoted []string
		for _, choice := range choices {
			quoted = append(quoted, strconv.Quote(choice))
		}
		if len(quoted) == 1 {
			words = append(words, quoted[0])
		} else {
			words = append(words, "["+strings.Join(quoted, ", ")+"]")
		}
	}
	return "prefix_rule(pattern=[" + strings.Join(words, ", ") + `], decision="forbidden")`
}

var (
	errComputed   = errors.New("roguard reads only calls of prefix_rule with literal strings; write the rules out")
	errBadPattern = errors.New("a pattern is a list of strings and lists of strings")
)

// forbiddenBy reads a rules file, which is a Starlark program. It is parsed and never run, so a file that
// computes anything is rejected whole: even its literal rules may then not mean what they seem to.
func forbiddenBy(content []byte) (forbidden []prefix, err error) {
	file, err := (&syntax.FileOptions{}).Parse("rules", content, 0)
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		p, err := forbiddenByStatement(statement)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", syntax.Start(statement).Line, err)
		}
		if p != nil {
			forbidden = append(forbidden, p)
		}
	}
	return forbidden, nil
}

// forbiddenByStatement returns nil for one that forbids no command.
func forbiddenByStatement(statement syntax.Stmt) (prefix, error) {
	expression, ok := statement.(*syntax.ExprStmt)
	if !ok {
		return nil, errComputed
	}
	switch x := expression.X.(type) {
	case *syntax.Literal: // a docstring
		return nil, nil
	case *syntax.CallExpr:
		switch nameOf(x.Fn) {
		case "host_executable", "network_rule":
			return nil, nil
		case "prefix_rule":
			return forbiddenByRule(x.Args)
		}
	}
	return nil, errComputed
}

// forbiddenByRule leaves the arguments after pattern and decision unread, such as a rule's examples.
func forbiddenByRule(arguments []syntax.Expr) (prefix, error) {
	positional := []string{"pattern", "decision"}
	given := map[string]syntax.Expr{}
	for i, argument := range arguments {
		if _, spreads := argument.(*syntax.UnaryExpr); spreads {
			return nil, errComputed
		}
		if named, ok := argument.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			given[nameOf(named.X)] = named.Y
		} else if i < len(positional) {
			given[positional[i]] = argument
		}
	}
	if given["decision"] == nil {
		return nil, nil
	}
	if decision, err := literal(given["decision"]); decision != "forbidden" {
		return nil, err
	}
	return listOf(given["pattern"], func(element syntax.Expr) ([]string, error) {
		if word, err := literal(element); err == nil {
			return []string{word}, nil
		}
		return listOf(element, literal)
	})
}

func nameOf(x syntax.Expr) string {
	if name, ok := x.(*syntax.Ident); ok {
		return name.Name
	}
	return ""
}

func literal(x syntax.Expr) (string, error) {
	if l, ok := x.(*syntax.Literal); ok && l.Token == syntax.STRING {
		return l.Value.(string), nil
	}
	return "", wrongKind(x)
}

// listOf reads each element of a list that is written out and not empty.
func listOf[T any](x syntax.Expr, read func(syntax.Expr) (T, error)) (values []T, err error) {
	list, ok := x.(*syntax.ListExpr)
	if !ok || len(list.List) == 0 {
		return nil, wrongKind(x)
	}
	for _, element := range list.List {
		value, err := read(element)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// wrongKind returns the error for an expression that is not what its place calls for.
func wrongKind(x syntax.Expr) error {
	switch x.(type) {
	case nil, *syntax.Literal, *syntax.ListExpr:
		return errBadPattern
	}
	return errComputed
}
