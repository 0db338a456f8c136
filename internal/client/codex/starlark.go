package codex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/syntax"
)

const (
	maxRulesDepth = 100
	// spareSteps is what a file may take beyond a step for each of its bytes.
	spareSteps = 100_000
)

// forbiddenBy reads a rules file. That is a Starlark program, and Starlark's own interpreter bounds
// neither its memory nor the time of a step. So this one has only what lists of rules need.
func forbiddenBy(content []byte) ([]prefix, error) {
	file, err := (&syntax.FileOptions{}).Parse("rules", content, 0)
	if err != nil {
		return nil, err
	}
	e := &evaluator{steps: len(content) + spareSteps, globals: scope{}}
	for _, statement := range file.Stmts {
		if e.run(statement, e.globals); e.err != nil {
			return nil, fmt.Errorf("line %d: %w", syntax.Start(statement).Line, e.err)
		}
	}
	return e.forbidden, nil
}

var (
	errNotEvaluated = errors.New("roguard evaluates only strings, lists, +, =, for and def; write the rules with those")
	errTooMuchWork  = errors.New("it takes too much work to evaluate; write the rules out")
)

// A value is a list, a function or else a string. None is ever changed.
type value struct {
	text     string
	isList   bool
	list     []value
	function *syntax.DefStmt
}

func (v value) isText() bool { return !v.isList && v.function == nil }

type scope map[string]value

// An evaluator does nothing more once it has an error.
type evaluator struct {
	globals      scope
	forbidden    []prefix
	steps, depth int
	err          error
}

// need reports whether to go on.
func (e *evaluator) need(condition bool, otherwise error) bool {
	if !condition {
		e.err = cmp.Or(e.err, otherwise)
	}
	return e.err == nil
}

// spend comes before the work. Each node, and each byte or element that is copied, is a step.
func (e *evaluator) spend(steps int) bool {
	e.steps -= steps
	return e.need(e.steps >= 0 && e.depth <= maxRulesDepth, errTooMuchWork)
}

func (e *evaluator) runAll(statements []syntax.Stmt, in scope) {
	e.depth++
	for _, statement := range statements {
		if e.spend(1) {
			e.run(statement, in)
		}
	}
	e.depth--
}

func (e *evaluator) run(statement syntax.Stmt, in scope) {
	switch s := statement.(type) {
	case *syntax.ExprStmt:
		if call, ok := s.X.(*syntax.CallExpr); ok {
			e.call(call, in)
		} else {
			e.evaluate(s.X, in)
		}
	case *syntax.AssignStmt:
		e.need(s.Op == syntax.EQ, errNotEvaluated)
		in[e.name(s.LHS)] = e.evaluate(s.RHS, in)
	case *syntax.ForStmt:
		over := e.evaluate(s.X, in)
		for i := 0; e.need(over.isList, errNotEvaluated) && i < len(over.list); i++ {
			in[e.name(s.Vars)] = over.list[i]
			e.runAll(s.Body, in)
		}
	case *syntax.DefStmt:
		e.need(e.depth == 0, errNotEvaluated) // an inner one would need its surroundings
		in[e.name(s.Name)] = value{function: s}
	default:
		e.need(false, errNotEvaluated)
	}
}

func (e *evaluator) name(expression syntax.Expr) string {
	if name, ok := expression.(*syntax.Ident); e.need(ok, errNotEvaluated) && e.spend(len(name.Name)) {
		return name.Name
	}
	return ""
}

func (e *evaluator) evaluate(expression syntax.Expr, in scope) value {
	e.depth++
	defer func() { e.depth-- }()
	if !e.spend(1) {
		return value{}
	}
	switch x := expression.(type) {
	case *syntax.Literal:
		text, _ := x.Value.(string)
		e.need(x.Token == syntax.STRING, errNotEvaluated)
		return value{text: text}
	case *syntax.Ident:
		name := e.name(x)
		for _, names := range []scope{in, e.globals} {
			if v, ok := names[name]; ok {
				return v
			}
		}
	case *syntax.ParenExpr:
		return e.evaluate(x.X, in)
	case *syntax.ListExpr:
		return e.list(x.List, in)
	case *syntax.TupleExpr:
		return e.list(x.List, in)
	case *syntax.BinaryExpr:
		a, b := e.evaluate(x.X, in), e.evaluate(x.Y, in)
		alike := a.isList && b.isList || a.isText() && b.isText()
		if x.Op == syntax.PLUS && alike && e.spend(len(a.text)+len(b.text)+len(a.list)+len(b.list)) {
			return value{text: a.text + b.text, isList: a.isList, list: slices.Concat(a.list, b.list)}
		}
	}
	e.need(false, errNotEvaluated)
	return value{}
}

func (e *evaluator) list(elements []syntax.Expr, in scope) value {
	v := value{isList: true}
	for _, element := range elements {
		v.list = append(v.list, e.evaluate(element, in))
	}
	return v
}

func (e *evaluator) call(call *syntax.CallExpr, in scope) {
	switch e.name(call.Fn) {
	case "host_executable", "network_rule":
	case "prefix_rule":
		arguments := e.bind(call, in, "pattern", "decision")
		if arguments["decision"].text == "forbidden" {
			e.forbidden = append(e.forbidden, e.prefix(arguments["pattern"]))
		}
	default:
		if function := e.evaluate(call.Fn, in).function; e.need(function != nil, errNotEvaluated) {
			var parameters []string
			for _, parameter := range function.Params {
				parameters = append(parameters, e.name(parameter))
			}
			arguments := e.bind(call, in, parameters...)
			e.need(len(arguments) == len(parameters), errNotEvaluated)
			e.runAll(function.Body, arguments)
		}
	}
}

// bind leaves any other argument unread, such as a rule's examples.
func (e *evaluator) bind(call *syntax.CallExpr, in scope, parameters ...string) scope {
	given := map[string]syntax.Expr{}
	for i, argument := range call.Args {
		_, spreads := argument.(*syntax.UnaryExpr)
		e.need(e.spend(1) && !spreads, errNotEvaluated)
		if named, ok := argument.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			given[e.name(named.X)] = named.Y
		} else if i < len(parameters) {
			given[parameters[i]] = argument
		}
	}
	arguments := scope{}
	for _, name := range parameters {
		if argument, ok := given[name]; ok {
			arguments[name] = e.evaluate(argument, in)
		}
	}
	return arguments
}

var errBadPattern = errors.New("a pattern is a list of strings and lists of strings")

func (e *evaluator) prefix(pattern value) (p prefix) {
	e.need(len(pattern.list) > 0, errBadPattern)
	for _, element := range pattern.list {
		choices := element.list
		if !element.isList {
			choices = []value{element}
		}
		if !e.need(len(choices) > 0, errBadPattern) {
			return nil
		}
		var words []string
		for _, choice := range choices {
			if e.need(choice.isText(), errBadPattern) && e.spend(1+len(choice.text)) {
				words = append(words, choice.text)
			}
		}
		p = append(p, words)
	}
	return p
}
