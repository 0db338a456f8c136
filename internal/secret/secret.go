// Package secret masks what looks like a credential before it is stored. It
// goes by names and well-known shapes, so a secret with neither gets through.
package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Masked stands in for a secret.
const Masked = "***"

const (
	name = `(?:(?i:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|auth)[_-]?key)|_KEY|_PASS|_PWD|SECRET_\w+)`
	// Quotes are left alone, so that a masked shell command still parses.
	value  = `[^\s'"\\;&|()<>]+`
	quoted = `(?:(?:\\?['"])+[^'"\\\n]+|` + value + `)`
)

var (
	secretName = regexp.MustCompile(name + `$`)
	opening    = regexp.MustCompile(`^(?:\\?['"])*`)

	// In each shape, group 1 is the secret. The hints spare most arguments
	// the regular expression.
	shapes = []struct {
		hints   []string
		pattern *regexp.Regexp
	}{
		{nameHints, regexp.MustCompile(name + `(?:['"]?: *|=| += +)(` + quoted + `)`)},
		// An argument that is one assignment has no shell syntax to respect.
		{nameHints, regexp.MustCompile(`^[\w-]*` + name + `=([^\s'"]+)$`)},
		{[]string{"curl"}, regexp.MustCompile(`\bcurl\b.* (?:-u|--user) +['"]?[^\s:]+:(` + value + `)`)},
		{nameHints, regexp.MustCompile(`(?:^|\s)--?[\w-]*` + name + ` +(` + quoted + `)`)},
		{[]string{"bearer ", "authorization:"}, regexp.MustCompile(`(?i:bearer|authorization: *(?:basic|token)) +(` + value + `)`)},
		{[]string{"://"}, regexp.MustCompile(`://[^\s/:@]*:([^\s/@'"]+)@`)},
		{[]string{"://"}, regexp.MustCompile(`https?://([\w-]{20,})@`)},
		{[]string{"private key"}, regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)`)},
		{
			[]string{"sk-", "sk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "npm_", "xox", "akia", "asia", "aiza", "eyj"},
			regexp.MustCompile(`\b((?:sk-|sk_live_|gh[posu]_|github_pat_|glpat-|xox[abpr]-|AIza)[\w-]{16,}|npm_[A-Za-z0-9]{36}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`),
		},
	}
	nameHints = []string{"secret", "token", "pass", "credential", "key", "_pwd"}
)

// MaskArgs returns a copy of argv without its secrets.
func MaskArgs(argv []string) []string {
	out := make([]string, len(argv))
	for i, arg := range argv {
		switch user, _, hasPassword := strings.Cut(arg, ":"); {
		case i > 0 && takesSecret(argv[i-1]) && !strings.HasPrefix(arg, "--"):
			out[i] = Masked
		case i > 0 && hasPassword && (argv[i-1] == "-u" || argv[i-1] == "--user") && path.Base(argv[0]) == "curl":
			out[i] = user + ":" + Masked
		default:
			out[i] = Mask(arg)
		}
	}
	return out
}

func takesSecret(arg string) bool {
	isName := strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") || arg == "aws_secret_access_key"
	return isName && secretName.MatchString(arg)
}

// Mask returns text without its secrets.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if !slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, at := range slices.Backward(shape.pattern.FindAllStringSubmatchIndex(text, -1)) {
			start, end := at[2], at[3]
			text = text[:start] + opening.FindString(text[start:end]) + Masked + text[end:]
		}
	}
	return text
}
