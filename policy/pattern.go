package policy

import (
	"errors"
	"os"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// add puts pattern, which is rule's as this root knows it, into the list that the rule belongs to.
func (p *Policy) add(rule Rule, pattern glob.Pattern) {
	if _, grants := splitPattern(rule); grants && isFolder(path.Join(p.dir, pattern.Prefix())) {
		p.folders[pattern.Prefix()] = true
	}
	into := map[Kind]*list{Allow: &p.allow, Deny: &p.deny, DenyRead: &p.denyRead}[rule.Kind]
	if strings.HasPrefix(rule.Pattern, "!") {
		into.exceptions = append(into.exceptions, matcher{rule, pattern})
	} else {
		into.rules = append(into.rules, matcher{rule, pattern})
	}
}

var windowsSeparator = regexp.MustCompile(`\\[\pL\pN._]`)

// checkText finds the slips in a pattern as the user wrote it.
func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New(`it is empty; name a path, or "." for everything`)
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("it holds a control character; separate folders with /, and write ? for an odd character")
	case windowsSeparator.MatchString(text):
		return errors.New(`\ is an escape, not a separator; separate folders with /`)
	}
	return nil
}

// compile takes a relative pattern.
func compile(text string, atAnyDepth bool) (glob.Pattern, error) {
	clean := path.Clean(text)
	for path.Base(clean) == "**" {
		clean = path.Dir(clean)
	}
	if atAnyDepth && clean != "." {
		clean = "**/" + clean
	}
	return glob.Compile(clean)
}

func relativeTo(dir, clean string) (string, bool) {
	if !path.IsAbs(clean) {
		return clean, !paths.Within(clean, "..")
	}
	if rel, inside := paths.Relative(clean, dir); inside {
		return rel, true
	}
	root, err := os.Stat(dir)
	if err != nil {
		return "", false
	}
	// The user may spell dir through a symbolic link.
	for prefix := clean; prefix != "/"; prefix = path.Dir(prefix) {
		if info, err := os.Stat(prefix); err == nil && os.SameFile(root, info) {
			return paths.Relative(clean, prefix)
		}
	}
	return "", false
}
