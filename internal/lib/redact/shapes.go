package redact

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// name is the end of a variable's, a key's or an option's name, if its value is a secret.
	name = `(?:(?i:secret|token|passw(?:or)?d|passphrase|credentials?|cookie|` +
		`(?:api|access|private|secret|auth|account|encryption|signing|master)[_-]?key)|` +
		`_KEY|_(?i:pass|pwd|pw)|_PAT|_AUTH|_auth|(?:\b|SSH|DB|PG)PASS|SECRET_\w+|` +
		`(?:PASSWORD|TOKEN|API_KEY)_(?:\d+|PROD\w*|DEV|STAGING|TEST|LIVE|OLD|NEW))`
	// keyName is one whose value is a secret only if it looks like a key: sort and jq have keys too.
	keyName = `(?i:key|auth|sig|signature|salt|seed)`
	// Quotes are left alone, so that a redacted shell command still parses.
	value  = `[^\s'"\\;&|()<>]+`
	quoted = `(?:(?:\\?['"])+[^'"\\\n]+|` + value + `)`

	header = `(?i:(?:set-)?cookie|(?:proxy-)?authorization|` +
		`(?:x|ocp)-[\w-]*(?:auth|key|token|secret|session|signature))` +
		`: *(?i:(?:basic|bearer|token|digest|negotiate|apikey) +)?`

	issued = `(?:sk-|sk_live_|gh[posu]_|github_pat_|glpat-|xox[abpr]-|AIza)[\w-]{16,}|npm_[A-Za-z0-9]{36}|` +
		`A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`
)

// A shape is a way to write a secret that needs no knowledge of the program.
type shape struct {
	// hints spare most texts the pattern: one of them is in each match, in lower case.
	hints []string
	// In pattern, group 1 is the secret.
	pattern func() *regexp.Regexp
	// confirms is nil if the pattern says it all.
	confirms func(value string) bool
}

var (
	opening = lazily(`^(?:\\?['"])*`)

	nameHints   = []string{"secret", "token", "pass", "credential", "cookie", "key", "_pw", "_pat", "_auth"}
	keyHints    = []string{"key", "auth", "sig", "salt", "seed"}
	headerHints = []string{"cookie:", "authorization:", "auth:", "key:", "token:", "secret:", "session:", "signature:"}
	issuedHints = strings.Fields("sk- sk_ ghp_ gho_ ghs_ ghu_ github_pat_ glpat- npm_ xox akia asia aiza eyj")

	shapes = []shape{
		{hints: nameHints, pattern: lazily(name + `(?:=| += +)(` + quoted + `)`)},
		// Colons also join the parts of a test's name, and a quote with a space after it is a closing one.
		{
			hints: nameHints, confirms: func(value string) bool { return value[0] != ':' && value[0] != ' ' },
			pattern: lazily(`(?:^|[^:\w])\w*?` + name + `['"]?: *(` + quoted + `)`),
		},
		// These are a form's field or part of a connection string. Elsewhere pwd is a folder.
		{hints: []string{"pass=", "pwd="}, pattern: lazily(`[?&;](?:(?i:pass)|pwd|Pwd)=(` + value + `)`)},
		{hints: []string{"@tcp("}, pattern: lazily(`\w:([^\s:'"]+)@tcp\(`)},
		{hints: nameHints, pattern: lazily(`(?:^|\s)--?[\w-]*` + name + ` +(` + quoted + `)`)},
		// An argument that is one assignment, or one header, has no shell syntax to respect.
		{hints: nameHints, pattern: lazily(`^[\w-]*` + name + `=([^\s'"]+)$`)},
		{hints: headerHints, pattern: lazily(`^(?:-H|--header=|[\w.]*(?i:header)=)?` + header + `(.+)`)},
		// This one is a line of a request, or of what curl -v prints.
		{hints: headerHints, pattern: lazily(`\n(?:[<>] )?` + header + `([^\n'"]+)`)},
		{
			hints: keyHints, confirms: looksLikeKey,
			pattern: lazily(keyName + `(?:['"]?: *|=)(` + quoted + `)`),
		},
		{
			hints:   []string{"bearer ", "authorization:"},
			pattern: lazily(`(?i:bearer|authorization: *(?:basic|token)) +(` + value + `)`),
		},
		{hints: []string{"://"}, pattern: lazily(`://[^\s/:@]*:([^\s/'"]+)@`)},
		// A password with a slash in it differs from a port and a path by its start.
		{hints: []string{"://"}, pattern: lazily(`://[^\s/:@\[]*:([A-Za-z][^\s@'"]*)@`)},
		{hints: []string{"://"}, pattern: lazily(`https?://([\w-]{20,})@`)},
		{hints: []string{"private key"}, pattern: lazily(`-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]+)`)},
		{
			hints:   []string{"identified by", "password "},
			pattern: lazily(`(?:(?i:identified by|with password)|PASSWORD) +((?:\\?['"])+[^'"\\\n]+)`),
		},
		{hints: issuedHints, pattern: lazily(`\b(` + issued + `)`)},
	}
)

func (m *marked) hideShapes() {
	lower := strings.ToLower(m.text)
	for _, shape := range shapes {
		if !slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, at := range shape.pattern().FindAllStringSubmatchIndex(m.text, -1) {
			from, to := at[2], at[3]
			from += len(opening().FindString(m.text[from:to]))
			if found := m.text[from:to]; !isStars(found) && (shape.confirms == nil || shape.confirms(found)) {
				m.hide(from, to)
			}
		}
	}
}
