package redact

import (
	"path"
	"slices"
	"strings"
)

// A tail is a secret that takes up an argument from some byte to its end.
type tail struct{ word, from int }

var (
	secretOption = lazily(`^--?(?:[\w.-]*` + name +
		`|(?:[\w-]+-)?(?:pass|pwd?|\w*storepass|\w*keypass|bearer))$`)
	keyOption  = lazily(`^--?[\w-]*` + keyName + `$`)
	secretName = lazily(`^[^\s=]*` + name + `$`)
)

// inArguments finds the secrets that only their neighbours give away.
func inArguments(argv []string) (found []tail) {
	for i := 1; i < len(argv); i++ {
		if from, isSecret := byName(argv, i); isSecret {
			found = append(found, tail{word: i, from: from})
		}
	}
	found = append(found, inToolArguments(argv)...)
	found = append(found, longHexArguments(argv)...)
	return slices.DeleteFunc(found, func(t tail) bool { return isStars(argv[t.word][t.from:]) })
}

// isStars reports whether value is redacted already, or the wildcard of a rule such as Bash(mysql -p:*).
func isStars(value string) bool { return strings.Trim(value, "*:") == "" }

// byName judges an argument by the name of the option or setting that it is the value of.
func byName(argv []string, i int) (from int, isSecret bool) {
	arg, before := argv[i], argv[i-1]
	option, _, hasValue := strings.Cut(arg, "=")
	if hasValue && isOption(option) && secretOption().MatchString(option) {
		return len(option) + 1, true
	}
	switch {
	case strings.HasPrefix(arg, "--"):
		return 0, false
	case isOption(before):
		return 0, secretOption().MatchString(before) || keyOption().MatchString(before) && looksLikeKey(arg)
	case i > 1 && (argv[i-2] == "set" || argv[i-2] == "config"):
		return 0, !isOption(arg) && secretName().MatchString(before)
	}
	return 0, before == "aws_secret_access_key"
}

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") }

// readsSecret reports whether the command takes a secret on its standard input.
func readsSecret(argv []string) bool {
	has := func(words ...string) bool {
		return slices.ContainsFunc(argv, func(arg string) bool { return slices.Contains(words, path.Base(arg)) })
	}
	return has("--password-stdin", "--with-token", "--with-api-key", "--passphrase-fd", "chpasswd") ||
		has("sudo") && has("-S") ||
		has("secret", "secrets") && has("set", "put", "create") ||
		has("vercel") && has("env")
}

// hashers are programs to which 64 hex digits are the name of something.
var hashers = strings.Fields("git gh jj docker podman nerdctl crictl roguard")

// longHexArguments finds the output of `openssl rand -hex 32`, which looks just like a SHA-256.
func longHexArguments(argv []string) (found []tail) {
	for i, arg := range argv {
		if slices.Contains(hashers, path.Base(arg)) {
			break
		}
		if i > 0 && len(arg) == sha256Digits && isHex(arg) {
			found = append(found, tail{word: i})
		}
	}
	return found
}
