package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Validate says why /bin/sh would make nothing of script.
func Validate(script string) error {
	_, err := parsePortable(script)
	return err
}

func parsePortable(script string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	switch {
	case err != nil:
		return nil, fmt.Errorf("/bin/sh cannot read it (%w); correct it, or put it in a script", err)
	case len(file.Stmts) == 0 || strings.Contains(script, "\x00"):
		return nil, errors.New("it is not a command; give one, or leave it out")
	}
	return file, nil
}

const placeholder = "{}"

// A span is a range of bytes in a script.
type span struct{ from, to uint }

// WithArgument puts the script's first argument in the place of each {}, and reports whether
// there was one. Within a longer string, which may be another interpreter's code, {} is an error.
func WithArgument(template string) (script string, used bool, err error) {
	file, err := parsePortable(template)
	if err != nil {
		return "", false, err
	}
	var spans []span
	syntax.Walk(file, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			for _, part := range word.Parts {
				spans = append(spans, placeholdersIn(template, part)...)
			}
		}
		redirect, ok := node.(*syntax.Redirect)
		return !ok || redirect.Hdoc == nil
	})
	if len(spans) != strings.Count(template, placeholder) {
		return "", false, errors.New("{} inside a longer string would make a file's name into code; " +
			"give it as an argument of its own")
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(b.from, a.from) })
	for _, s := range spans {
		template = template[:s.from] + `"$1"` + template[s.to:]
	}
	return template, len(spans) > 0, nil
}

func placeholdersIn(template string, part syntax.WordPart) (spans []span) {
	from, to := part.Pos().Offset(), part.End().Offset()
	if text := template[from:to]; text == "'{}'" || text == `"{}"` {
		return []span{{from, to}}
	}
	_, isBare := part.(*syntax.Lit)
	for at := from; isBare && at+1 < to; at++ {
		if template[at:at+2] == placeholder && (at == from || template[at-1] != '\\') {
			spans = append(spans, span{at, at + 2})
		}
	}
	return spans
}

// Quote returns text as one word of a script, or of a prompt, where a bare ! would recall a command.
func Quote(text string) string {
	if word, err := syntax.Quote(text, syntax.LangPOSIX); err == nil && !strings.Contains(text, "!") {
		return word
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
