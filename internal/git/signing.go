package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Signing is how the user's config has git sign.
type Signing struct {
	// Format is "openpgp", "x509" or "ssh", and Program what git runs for it.
	Format, Program string
	// Key is what git hands that program. For SSH it is a file, or else a public key, which IsLiteral.
	Key       string
	IsLiteral bool
}

// MaySign is a quick test, which starts no process. It is true wherever the config has commits or tags signed.
func (r Repository) MaySign() (found bool) {
	r.eachSetting(func(_ string, e configEntry) { found = found || e.key == "gpgsign" && e.value != "false" })
	return found
}

// Signing asks git, since only that knows which conditions hold. ok is false unless commits or tags are to be signed.
// It must be called before the run can have changed anything.
func (r Repository) Signing() (s Signing, ok bool, err error) {
	program, err := r.systemGit()
	if err != nil {
		return s, false, err
	}
	deadline, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	out, err := exec.CommandContext(deadline, program, "-C", r.Worktree, "config", "--list", "-z").Output()
	if err != nil {
		return s, false, fmt.Errorf("git config --list: %w", err)
	}
	values := map[string]string{}
	for _, entry := range splitNUL(string(out)) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		values[strings.Replace(key, "gpg.program", "gpg.openpgp.program", 1)] = value
	}
	isOn := func(key string) bool {
		return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(values[key]))
	}
	s.Format = cmp.Or(values["gpg.format"], "openpgp")
	usual := map[string]string{"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
	s.Program = cmp.Or(values["gpg."+s.Format+".program"], usual[s.Format])
	if strings.HasPrefix(s.Program, "~/") {
		s.Program = expand("", s.Program)
	}
	s.Key = values["user.signingkey"]
	switch literal, isMarked := strings.CutPrefix(s.Key, "key::"); {
	case s.Format != "ssh":
		ident := func(part string) string {
			fromEnvironment := os.Getenv("GIT_COMMITTER_" + strings.ToUpper(part))
			return cmp.Or(fromEnvironment, values["committer."+part], values["user."+part])
		}
		s.Key = cmp.Or(s.Key, ident("name")+" <"+ident("email")+">")
	case isMarked || strings.HasPrefix(s.Key, "ssh-"):
		s.Key, s.IsLiteral = literal, true
	case s.Key != "":
		s.Key = expand(r.Worktree, s.Key)
	}
	return s, (isOn("commit.gpgsign") || isOn("tag.gpgsign")) && usual[s.Format] != "" && s.Key != "", nil
}

var signable = regexp.MustCompile(`^(?:tree [0-9a-f]{40,64}\n(?:parent [0-9a-f]+\n)*author .*\ncommitter .*|` +
	`object [0-9a-f]{40,64}\ntype \w+\ntag .*\ntagger .*)\n`)

// IsCommitOrTag reports whether text begins as what git signs does.
func IsCommitOrTag(text []byte) bool { return signable.Match(text) }
