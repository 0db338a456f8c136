package codex

import (
	"regexp"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/roguard/roguard/internal/client"
)

// An outline is what a script's text says it will ask of the tools. The script is never run.
type outline struct {
	requests []request
	// sequential says that each request is made once, and ends before the next is made.
	sequential bool
}

const (
	maxScriptBytes = 64 << 10
	// A constant can be the argument of any number of requests.
	maxArgumentBytes = 4 * maxScriptBytes
)

// The parser's time grows with a script's depth times its names.
func init() {
	js.NestedStmtLimit = 64
	js.NestedExprLimit = 128
}

func outlineOf(code string) outline {
	anything := outline{requests: []request{{tool: shellTool}}}
	if len(code) > maxScriptBytes {
		return anything
	}
	tree, err := js.Parse(parse.NewInputString(code), js.Options{Inline: true})
	if err != nil {
		return anything
	}
	v := &outliner{outline: outline{sequential: true}, constants: map[string]js.IExpr{}}
	js.Walk(v, tree)
	if v.argumentBytes > maxArgumentBytes {
		return anything
	}
	v.sequential = v.sequential && v.awaited == len(v.requests)
	return v.outline
}

type outliner struct {
	outline
	// constants has nil for a name that is declared twice.
	constants              map[string]js.IExpr
	awaited, argumentBytes int
	// depth counts the enclosing nodes that may skip or repeat what is in them.
	depth int
}

func branches(node js.INode) bool {
	switch node := node.(type) {
	case *js.IfStmt, *js.CondExpr, *js.SwitchStmt, *js.TryStmt,
		*js.ForStmt, *js.ForInStmt, *js.ForOfStmt, *js.WhileStmt, *js.DoWhileStmt,
		*js.ArrowFunc, *js.FuncDecl, *js.MethodDecl:
		return true
	case *js.BinaryExpr:
		return node.Op == js.AndToken || node.Op == js.OrToken || node.Op == js.NullishToken
	}
	return false
}

// Enter implements js.IVisitor.
func (v *outliner) Enter(node js.INode) js.IVisitor {
	if branches(node) {
		v.depth++
	}
	switch node := node.(type) {
	case *js.VarDecl:
		v.declare(node)
	case *js.ThrowStmt:
		v.sequential = false // its error would pass for a tool's
	case *js.UnaryExpr:
		if call, ok := node.X.(*js.CallExpr); ok && node.Op == js.AwaitToken && toolOf(call) != "" {
			v.awaited++
		}
	case *js.CallExpr:
		if tool := toolOf(node); tool != "" && v.argumentBytes <= maxArgumentBytes {
			v.requests = append(v.requests, newRequest(tool, v.argumentsOf(node)))
			v.sequential = v.sequential && v.depth == 0
		}
	}
	return v
}

// Exit implements js.IVisitor.
func (v *outliner) Exit(node js.INode) {
	if branches(node) {
		v.depth--
	}
}

func (v *outliner) declare(declaration *js.VarDecl) {
	for _, element := range declaration.List {
		if name, ok := element.Binding.(*js.Var); ok {
			_, twice := v.constants[name.String()]
			v.constants[name.String()] = nil
			if !twice && declaration.TokenType == js.ConstToken {
				v.constants[name.String()] = element.Default
			}
		}
	}
}

func toolOf(call *js.CallExpr) string { return memberOf("tools", call.X) }

// memberOf returns NAME if expression is object.NAME.
func memberOf(object string, expression js.IExpr) string {
	if member, ok := expression.(*js.DotExpr); ok {
		if name, ok := member.X.(*js.Var); ok && name.String() == object {
			return member.Y.String()
		}
	}
	return ""
}

func (v *outliner) valueOf(expression js.IExpr) js.IExpr {
	if name, ok := expression.(*js.Var); ok {
		return v.constants[name.String()]
	}
	return expression
}

func (v *outliner) argumentsOf(call *js.CallExpr) map[string]string {
	if len(call.Args.List) == 0 {
		return nil
	}
	value := v.valueOf(call.Args.List[0].Value)
	object, ok := value.(*js.ObjectExpr)
	if !ok {
		return map[string]string{"input": v.stringOf(value)}
	}
	arguments := map[string]string{}
	for _, property := range object.List {
		v.argumentBytes++
		if property.Name != nil && v.argumentBytes <= maxArgumentBytes {
			v.argumentBytes += len(property.Name.Literal.Data)
			arguments[strings.Trim(string(property.Name.Literal.Data), `"'`)] = v.stringOf(v.valueOf(property.Value))
		}
	}
	return arguments
}

// stringOf returns "" for all but a string that is written out.
func (v *outliner) stringOf(expression js.IExpr) string {
	inside := func(quoted []byte) string {
		v.argumentBytes += len(quoted)
		return string(quoted[1 : len(quoted)-1])
	}
	switch e := expression.(type) {
	case *js.LiteralExpr:
		if e.TokenType == js.StringToken {
			return unescape(inside(e.Data))
		}
	case *js.TemplateExpr:
		if len(e.List) == 0 && e.Tag == nil {
			return unescape(inside(e.Tail))
		}
		if len(e.List) == 0 && memberOf("String", e.Tag) == "raw" {
			return inside(e.Tail)
		}
	}
	return ""
}

var escape = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\.`)

func unescape(text string) string {
	var plain string
	// Most strings are also JSON's, which is quicker.
	if client.Decode([]byte(`"`+text+`"`), &plain) == nil {
		return plain
	}
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if client.Decode([]byte(`"`+strings.Replace(sequence, `\x`, `\u00`, 1)+`"`), &plain) == nil {
			return plain
		}
		return strings.Trim(sequence[1:], "\n") // any other character stands for itself, and a line's end for nothing
	})
}
