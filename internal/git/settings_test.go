package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConfigChangeIsJudgedByItsKeys(t *testing.T) {
	const (
		origin  = "[remote \"origin\"]\nurl = git@h:a\npushurl = none\nfetch = +refs/heads/*:refs/remotes/origin/*\n"
		hooks   = "[core]\nhooksPath = .githooks\n"
		include = "[include]\npath = more\n"
		branch  = "[branch \"a\"]\nremote = origin\nmergeOptions = -s own\n"
		users   = include + hooks + origin + branch + "[commit]\ngpgSign\n"
	)
	with := func(old, replacement string) string { return strings.ReplaceAll(users, old, replacement) }
	for wanted, key := range map[string]string{
		users + "[branch \"b\"]\nremote = origin\nmerge = refs/heads/b":  "",
		users + "[remote \"fork\"]\nurl = https://h/b\n[user]\nname = A": "",
		users + "[lfs \"https://h/a\"]\naccess = basic":                  "",
		with(`"a"`, `"renamed"`):                                         "",
		with("origin", "upstream"):                                       "",
		with(branch, ""):                                                 "",
		with(origin, ""):                                                 "",

		with(hooks, ""):                      "core.hookspath",
		with(".githooks", "/dev/null"):       "core.hookspath",
		with(include+hooks, hooks+include):   "core.hookspath",
		with("gpgSign", "gpgSign = false"):   "commit.gpgsign",
		with("gpgSign", "gpgSign ="):         "commit.gpgsign",
		with("git@h:a", "git@other:a"):       "remote.origin.url",
		with("pushurl = none\n", ""):         "remote.origin.pushurl",
		with("-s own", "-s other"):           "branch.a.mergeoptions",
		with("refs/remotes/origin", "refs"):  "remote.origin.fetch",
		users + "[remote.ORIGIN]\nurl = b":   "remote.origin.url",
		users + "[remote \"orig\\in\"]url=b": "remote.origin.url",

		users + "[remote \"b\"]\nurl = ext::sh":                 "remote.b.url",
		users + "[branch \"b\"]\nremote = own://x":              "branch.b.remote",
		users + "[remote \"b\"]\nuploadpack = x":                "remote.b.uploadpack",
		users + "[remote]\npushDefault = b":                     "remote.pushdefault",
		users + "[url \"https://a:made-up@h\"]\ninsteadOf = h:": "url.*.insteadof",
		users + "[status]\nshowUntrackedFiles = no":             "status.showuntrackedfiles",
		users + "[tag]\ngpgSign = true":                         "tag.gpgsign",
		users + "[alias]\nst = !x":                              "alias.st",
	} {
		change := ConfigChange{First: []byte(users), Was: []byte(users), Wanted: []byte(wanted)}
		found, isHarmful := change.Harm()
		assert.Equal(t, key, found, wanted)
		assert.Equal(t, key != "", isHarmful, wanted)
	}

	removed := ConfigChange{First: []byte(origin), Wanted: []byte(origin)}
	_, isHarmful := removed.Harm()
	assert.False(t, isHarmful, "a remote may come back as it was")
	removed.Wanted = []byte("[remote \"origin\"]\nurl = git@other:a\n")
	key, _ := removed.Harm()
	assert.Equal(t, "remote.origin.url", key)
}
