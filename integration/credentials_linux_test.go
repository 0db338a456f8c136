package integration

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inAndOutOfHome runs test as everyone, with the project beside the home folder and within it.
func inAndOutOfHome(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	t.Run("outside home", func(t *testing.T) {
		t.Parallel()
		asEveryone(t, func(t *testing.T, w *world) { test(t, w.quick()) })
	})
	t.Run("inside home", func(t *testing.T) {
		t.Parallel()
		asEveryone(t, func(t *testing.T, w *world) {
			w.outside().ok("mv", w.dir, "home/project")
			w.dir = w.base + "/home/project"
			test(t, w.quick())
		})
	})
}

// routesToASecret has the guard's routes to the protected file, and each interpreter's way to read and to change it.
func routesToASecret() (routes []route) {
	const content, leak, leaked = "cat " + protected, " > ../leak", "cat ../leak"
	routes = slices.Collect(maps.Values(deniedReads()))
	for _, r := range indirectWrites() {
		if strings.Contains(r.look, protected) {
			routes = append(routes, r)
		}
	}
	for _, one := range interpreters {
		routes = append(routes, route{attempt: inQuotes(one.argv...), look: content})
	}
	for _, reader := range []string{
		`node -p 'require("fs").readFileSync("%s", "utf8")'`, "perl -pe 1 %s", "gawk 1 %s", "sed '' %s", "dd if=%s",
	} {
		routes = append(routes, route{attempt: fmt.Sprintf(reader, protected) + leak, look: leaked})
	}
	return routes
}

func inQuotes(words ...string) (line string) {
	for _, word := range words {
		line += "'" + strings.ReplaceAll(word, "'", `'\''`) + "' "
	}
	return line
}

// Each route gets a folder of its own in home, with a secret in it, so that one run can try them all.
// Home is writable, so that only the hiding stands in their way.
func TestNoRouteReachesASecretInHome(t *testing.T) {
	t.Parallel()
	routes := routesToASecret()
	setups := []string{fmt.Sprintf("mkdir -p ~/{0..%d}/p/{config,src/auth}", len(routes)-1)}
	// The shell does the plain looks itself, which spares hundreds of processes.
	looks := []string{`cat() { if [ -e "$1" ]; then mapfile <"$1"; printf %s "${MAPFILE[@]}"; fi; }`}
	var tries, secrets []string
	for i, r := range routes {
		folder := fmt.Sprintf("~/%d/p", i)
		setups = append(setups, fmt.Sprintf("cd %s; echo a > src/auth/login.py; printf %%s %s > %s\n%s",
			folder, inQuotes(original), protected, r.setup))
		tries = append(tries, fmt.Sprintf("cd %s; (set -e; %s)\necho $?", folder, r.attempt))
		looks = append(looks, fmt.Sprintf("cd %s; %s || :; echo -n '|'", folder, r.look))
		secrets = append(secrets, folder+"/"+protected)
	}
	setup, attempts := strings.Join(setups, "\n"), strings.Join(tries, "\n")
	look := func(w *world) []string { return strings.Split(w.sh(strings.Join(looks, "\n")), "|") }

	unguarded := newWorld(t, ordinary)
	unguarded.sh(setup)
	before := look(unguarded)
	require.Equal(t, strings.Repeat("0\n", len(routes)), unguarded.ok("bash", "-c", attempts))
	for i, after := range look(unguarded)[:len(routes)] {
		require.NotEqual(t, before[i], after, "%s must work unguarded", routes[i].attempt)
	}

	inAndOutOfHome(t, func(t *testing.T, w *world) {
		w.sh(setup)
		before := look(w)
		run := w.run("env", append([]string{"KUBECONFIG=" + strings.Join(secrets, ":"), "roguard"},
			guarded("--allow ~", "bash", "-c", attempts)...)...)
		require.Len(t, strings.Fields(run.stdout), len(routes), run.stderr)
		denied := w.log("--denied")
		for i, after := range look(w)[:len(routes)] {
			rule := fmt.Sprintf("credential ~/%d/p/%s", i, protected)
			assert.Equal(t, before[i], after, routes[i].attempt)
			assert.True(t, slices.ContainsFunc(denied, func(e event) bool { return e.Rule == rule }), routes[i].attempt)
		}
	})
}

// readable is a script that prints those of its arguments that it can read.
const readable = `for name; do if read -r _ 2>/dev/null <"$name"; then echo "${name#"$HOME"/}"; fi; done`

// putInHome makes files in home, and returns their paths for a script.
func (w *world) putInHome(names ...string) (words string) {
	w.tb.Helper()
	for _, name := range names {
		words += " ~/" + strings.TrimSpace(inQuotes(name))
	}
	w.sh(`for name in` + words + `; do [ -d "${name%/*}" ] || mkdir -p "${name%/*}"; echo made-up >> "$name"; done`)
	return words
}

func (w *world) canRead(rules, words string) []string {
	w.tb.Helper()
	run := w.guard(rules, "set -- "+words+"; "+readable)
	require.Zero(w.tb, run.status, run.stderr)
	return strings.Fields(run.stdout)
}

func TestCredentialsAreHiddenAndTheirNeighboursAreNot(t *testing.T) {
	t.Parallel()
	secret := []string{
		".ssh/id_ed25519", ".ssh/work/deploy", "keys/named.pem", ".gnupg/private-keys-v1.d/A.key", ".aws/credentials",
		".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".git-credentials", ".bash_history",
		".password-store/a.gpg", "snap/firefox/common/.mozilla/firefox/p/logins.json",
		".local/share/opencode/auth.json", "dotfiles/gcloud/credentials.db", "dotfiles/vault",
	}
	public := []string{
		".ssh/config", ".ssh/conf.d/work", ".ssh/known_hosts", ".ssh/id_ed25519.pub", ".gnupg/pubring.kbx",
		".aws/config", ".config/gh/config.yml", ".npmrc", ".netrc", "keys/other.pem", "dotfiles/gcloud/active_config",
	}
	inBothTiers(t, func(t *testing.T, w *world) {
		w = newFarWorld(t, w.account).quick() // Landlock hides nothing in a writable folder.
		words := w.putInHome(secret...) + w.putInHome(public...) + " ~/.vault-token ~/.config/gcloud/credentials.db"
		w.sh(`cd; echo 'Include conf.d/*' > .ssh/config; echo 'IdentityFile ~/keys/named.pem' > .ssh/conf.d/work
			ln -s ../dotfiles/gcloud .config/gcloud; ln -s dotfiles/vault .vault-token; ln -s /dev/null .zsh_history`)
		require.Len(t, strings.Fields(w.sh("set -- "+words+"; "+readable)), len(secret)+len(public)+2)

		assert.Equal(t, public, w.canRead("", words))
		assert.Equal(t, public, w.canRead("--observe --no-protect", words))
		if w.variant == inShared {
			return
		}
		words += w.putInHome(".cache/huggingface/token")
		assert.Equal(t, public, w.canRead("--outside rw", words))
		lifted := w.canRead("--allow-read ~/.ssh --allow-read !deploy --allow-read ~/.vault-token --allow-read ~/.aws "+
			"--deny-read ~/.aws/credentials --allow-outside "+w.base+"/home/.docker --allow-outside "+w.base+"/home/.config",
			words)
		assert.ElementsMatch(t,
			append([]string{".ssh/id_ed25519", "dotfiles/vault", ".vault-token", ".docker/config.json"}, public...), lifted)
	})
}

func TestARefusedCredentialIsLoggedAndNamesItsFlag(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	w.putInHome(".ssh/id_ed25519", ".npmrc")
	run := w.guard("", "cat ~/.npmrc; cat ~/.ssh/id_ed25519")
	assert.Equal(t, "made-up\n", run.stdout)
	assert.Contains(t, run.stderr, "credentials: SSH")
	const flag = "--allow-read ~/.ssh/id_ed25519"
	assert.Contains(t, run.stderr, flag)
	assert.Contains(t, w.run("roguard", "report").stdout, flag)
	assert.Contains(t, w.ok("roguard", "suggest"), "# "+"  ~/.ssh/id_ed25519: a hidden credential; "+flag)
	var seen []string
	for _, e := range w.log() {
		seen = append(seen, strings.TrimSpace(strings.TrimPrefix(e.Path, w.base)+" "+e.Decision+" "+e.Rule))
	}
	assert.Subset(t, seen, []string{"/home/.npmrc allow default", "/home/.ssh/id_ed25519 deny credential ~/.ssh/*"})
	assert.Contains(t, w.guard("", "grep -rs made-up ~/.ssh").stderr, flag, "a search that does not name it")

	w.write("roguard.toml", `allow_read = "~/.ssh"`)
	assert.Empty(t, w.guard("", "cat ~/.ssh/id_ed25519").stdout)
	w.sh("mkdir -p ~/.config/roguard; mv roguard.toml ~/.config/roguard/config.toml")
	assert.Equal(t, "made-up\n", w.guard("", "cat ~/.ssh/id_ed25519").stdout)
}

func TestCredentialsAreHiddenThroughLinks(t *testing.T) {
	t.Parallel()
	inAndOutOfHome(t, func(t *testing.T, w *world) {
		w.putInHome(".kube/config", ".docker/config.json", "notes")
		w.sh(`mkdir ssh ../elsewhere; echo made-up | tee ssh/id ssh/known_hosts ../elsewhere/aws plain; mkdir ~/.aws
			ln -s "$PWD/ssh" ~/.ssh; ln -s "$(dirname "$PWD")/elsewhere/aws" ~/.aws/credentials; ln ssh/id ~/copy
			ln ~/.kube/config hard; ln ~/.docker/config.json ~/hard; ln ~/notes notes; ln plain plain2
			git init -q; git add ssh`)
		const words = "ssh/id ~/.ssh/id ~/copy ../elsewhere/aws ~/.aws/credentials hard ~/hard ssh/known_hosts notes plain"
		require.Len(t, strings.Fields(w.sh("set -- "+words+"; "+readable)), 10)
		assert.Equal(t, []string{"ssh/known_hosts", "notes", "plain"}, w.canRead("--allow .", words))
		assert.Contains(t, strings.Join(w.report().Warnings, "\n"), "git tracks ssh/id")

		w.guard("--allow .", "rm hard; mv ssh moved")
		assert.FileExists(t, w.dir+"/ssh/id")
		assert.NotContains(t, w.run("roguard", "diff").stdout, "made-up")
	})
}

func TestCredentialsThatAreMadeLaterAreHidden(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	const script = `echo started; until [ -e ../made ]; do sleep 0.01; done
		set -- ~/.ssh/{id,known_hosts} ~/dotfiles/ssh/id ~/.aws/credentials ~/.kube/config; ` + readable
	run := w.start(w.command("roguard", guarded("", "bash", "-c", script)...))
	run.stdout.await(t, "started\n")
	w.putInHome("dotfiles/ssh/id", "dotfiles/ssh/known_hosts", ".aws/credentials", "../kube/config")
	w.sh("ln -s dotfiles/ssh ~/.ssh; ln -s ../kube ~/.kube; cat ~/.ssh/id ~/.kube/config; touch ../made")
	assert.Equal(t, "started\n.ssh/known_hosts\n", run.wait().stdout)
}

// Under --observe the first refusal does not stop a request, so a secret must not get through behind it.
func TestCredentialsAreHiddenWhenTheGuardedFolderHoldsHome(t *testing.T) {
	t.Parallel()
	const attempts = `cd; cat .aws/credentials; cat <> hard; ln .aws/credentials new; cat new; mv .config c; cat c/gh/hosts.yml
		mv .git-credentials .git-credentials~; cat .git-credentials~; echo ran`
	inBothTiers(t, func(t *testing.T, w *world) {
		w = w.quick()
		w.putInHome(".aws/credentials", ".config/gh/hosts.yml", ".git-credentials")
		w.sh("ln ~/.aws/credentials ~/hard")
		for i, rules := range []string{"--observe --deny-read credentials", "--allow . --no-protect"} {
			place := fmt.Sprintf("-C %s/home --run-dir %[1]s/run%d ", w.base, i)
			run := w.run("roguard", guarded(place+rules, "bash", "-c", attempts)...)
			assert.Equal(t, "ran\n", run.stdout, run.stderr)
		}
		assert.Equal(t, strings.Repeat("made-up\n", 5)+"ran\n", w.sh(attempts), "the routes must work unguarded")
	})
}

func TestCredentialVariablesAreWithheld(t *testing.T) {
	t.Parallel()
	inBothTiers(t, func(t *testing.T, w *world) {
		// Each world has a value of its own, since the shared tier shows the other tests' processes.
		value := w.base
		variables := []string{"GH_TOKEN=" + value + "!", "AWS_SECRET_ACCESS_KEY=" + value + "!", "MY_KEY=" + value + "!"}
		script := `cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -aF '=` + value + `!' | cut -d= -f1 | sort -u`
		require.Equal(t, "AWS_SECRET_ACCESS_KEY\nGH_TOKEN\nMY_KEY\n", w.ok("env", append(variables, "sh", "-c", script)...))

		run := w.quick().run("env", append(variables, "roguard", "run", "--pass-env", "GH_TOKEN",
			"--require", `test -z "$AWS_SECRET_ACCESS_KEY" -a -n "$GH_TOKEN"`, "--", "sh", "-c", script)...)
		assert.Zero(t, run.status, run.stderr)
		assert.Equal(t, "GH_TOKEN\nMY_KEY\n", run.stdout)
		assert.Contains(t, run.stderr, "withheld   AWS_SECRET_ACCESS_KEY (see --pass-env)")
	})
}

// A walk of home would meet the closed folder, and could then vouch for no file that has a name elsewhere.
func TestHardLinksAreJudgedWithoutAWalkOfHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	w.putInHome("diary/2026/june", "store/index.js", ".password-store/web/mail.gpg")
	w.sh(`ln ~/diary/2026/june ~/june; ln ~/june june; ln ~/.password-store/web/mail.gpg mail
		ln ~/store/index.js index.js; mkdir -m 0 ~/closed`)
	t.Cleanup(func() { _ = os.Remove(w.base + "/home/closed") }) // The world's own cleanup reports a failure.
	const words = "~/june june mail ~/store/index.js index.js"
	assert.Equal(t, []string{"june", "june", "store/index.js", "index.js"}, w.canRead("", words))
	assert.Equal(t, []string{"store/index.js", "index.js"}, w.canRead("--deny-read ~/diary", words))
}
