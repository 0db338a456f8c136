package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A Key is a secret that its form alone gives away. Redacting may hide too much, but this must be sure.
type Key struct {
	// Kind names it for people, with its article.
	Kind string
	Line int
	// Mark is a part of one line that only this key has. It is as secret as the key.
	Mark string
}

// An issuer's pattern starts with a literal, which lets the search skip ahead.
var issuers = []struct {
	kind    string
	pattern func() *regexp.Regexp
}{
	{"a GitHub token", lazily(`gh[opsur]_[A-Za-z0-9]{36,}`)},
	{"a GitHub token", lazily(`github_pat_\w{60,}`)},
	{"a GitLab token", lazily(`glpat-[\w-]{20,}`)},
	{"a Slack token", lazily(`xox[abpr]-(?:\d+-)+[A-Za-z0-9]{20,}`)},
	{"an npm token", lazily(`npm_[A-Za-z0-9]{36}\b`)},
	{"a PyPI token", lazily(`pypi-AgE[\w-]{60,}`)},
	{"a Hugging Face token", lazily(`hf_[A-Za-z]{34}\b`)},
	{"an AWS access key", lazily(`AKIA[A-Z0-9]{16}\b`)},
	{"a Google API key", lazily(`AIza[\w-]{35}`)},
	{"a Stripe key", lazily(`sk_live_[A-Za-z0-9]{24,}`)},
	{"an API key", lazily(`sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{40,}|[A-Za-z0-9]{32,})`)},
}

var (
	keyBlock = lazily(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-[^-])+)-----END `)
	keyLine  = lazily(`[A-Za-z0-9+/]{40,}`)
	// The last two are from GitHub's and Google's manuals.
	placeholders = strings.Fields(`example sample dummy fake your placeholder redacted changeme notreal secret token
		xxxxx 00000 12345 abcde 7e42f292c6912e77 dagmwka4jsxz`)
)

// Keys returns the private keys and issued tokens in a file's content, but no placeholder or documented example.
func Keys(content string) (keys []Key) {
	const maxKeys = 100
	add := func(kind string, at int, mark string) {
		keys = append(keys, Key{Kind: kind, Line: 1 + strings.Count(content[:at], "\n"), Mark: mark})
	}
	for _, at := range keyBlock().FindAllStringSubmatchIndex(content, maxKeys) {
		body := strings.ReplaceAll(content[at[2]:at[3]], `\n`, "\n")
		lines := keyLine().FindAllString(body, -1)
		// The first lines are alike in all keys of one type.
		lines = slices.DeleteFunc(lines[len(lines)/2:], func(line string) bool { return !isMadeByChance(line) })
		if len(lines) > 0 && !strings.Contains(body, "...") {
			add("a private key", at[0], lines[0])
		}
	}
	for _, issuer := range issuers {
		for _, at := range issuer.pattern().FindAllStringIndex(content, maxKeys) {
			// In the middle of a word or of base64, the prefix is an accident.
			isInside := at[0] > 0 && (isLetter(content[at[0]-1]) || isDigit(content[at[0]-1]))
			isInside = isInside && !strings.HasSuffix(content[:at[0]], `\n`)
			if token := content[at[0]:at[1]]; !isInside && isMadeByChance(token) {
				add(issuer.kind, at[0], token)
			}
		}
	}
	return keys
}

func isMadeByChance(text string) bool {
	const minVariety = 10
	lower := strings.ToLower(text)
	variety := slices.Compact(slices.Sorted(slices.Values([]byte(text))))
	return len(variety) >= minVariety && (lower != text || strings.ContainsAny(text, "0123456789")) &&
		!slices.ContainsFunc(placeholders, func(word string) bool { return strings.Contains(lower, word) })
}
