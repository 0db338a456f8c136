package policy

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// add compiles text, which is rule's pattern as this root knows it, into the list that the rule belongs to.
func (p *Policy) add(rule Rule, text string) error {
	_, grants := splitPattern(rule)
	// A bare name errs on the safe side: it grants at the root only, and
	// restricts at any depth. An exception does the opposite of its list.
	pattern, err := compile(p.dir, text, !grants)
	if err != nil {
		return fmt.Errorf("%s: %s pattern %q: %w", rule.Origin, rule.Kind, rule.Pattern, err)
	}
	if info, err := os.Stat(path.Join(p.dir, pattern.Prefix())); grants && err == nil && info.IsDir() {
		p.folders[pattern.Prefix()] = true
	}
	into := map[Kind]*list{Allow: &p.allow, Deny: &p.deny, DenyRead: &p.denyRead}[rule.Kind]
	if strings.HasPrefix(rule.Pattern, "!") {
		into.exceptions = append(into.exceptions, matcher{rule, pattern})
	} else {
		into.rules = append(into.rules, matcher{rule, pattern})
	}
	return nil
}

var windowsSeparator = regexp.MustCompile(`\\[\pL\pN._]`)

func compile(dir, text string, bareAtAnyDepth bool) (glob.Pattern, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return glob.Pattern{}, errors.New(`it is empty; name a path, or "." for everything`)
	case strings.ContainsFunc(text, unicode.IsControl):
		return glob.Pattern{}, errors.New("it holds a control character; " +
			"separate folders with /, and write ? for an odd character")
	case windowsSeparator.MatchString(text):
		return glob.Pattern{}, errors.New(`\ is an escape, not a separator; separate folders with /`)
	}
	clean, inside := relativeTo(dir, path.Clean(text))
	if !inside {
		return glob.Pattern{}, fmt.Errorf("it leaves %s; write it relative to that folder", dir)
	}
	for path.Base(clean) == "**" {
		clean = path.Dir(clean)
	}
	if glob.IsBare(text) && bareAtAnyDepth && clean != "." {
		clean = "**/" + clean
	}
	return glob.Compile(clean)
}

func relativeTo(dir, clean string) (string, bool) {
	if !path.IsAbs(clean) {
		return clean, !paths.Within(clean, "..") && !paths.Within(clean, "~")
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
