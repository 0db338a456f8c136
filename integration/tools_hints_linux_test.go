package integration

import "testing"

func TestToolsSucceedWithTheFlagAtTheEndOfTheirRun(t *testing.T) {
	t.Parallel()
	const (
		goProgram = `printf 'module a\ngo 1.19\n' > go.mod; echo 'package main; func main() {}' > a.go; `
		npmTool   = `mkdir p; echo '{"name": "p", "version": "1.0.0", "bin": "p.js"}' > p/package.json; echo > p/p.js; `
	)
	for name, c := range map[string]hinted{
		"go install": {
			before: goProgram + "mkdir -p ~/go/bin", rules: "--preset go", work: "go install",
			says: "programs that you run later", flag: "--allow ~/go/bin",
		},
		"go install, shared": {
			before: goProgram + "mkdir -p ~/go/bin", rules: "--preset go --tier shared", work: "go install",
			flag: "--allow-outside ~/go/bin",
		},
		"npm i -g": {
			before: npmTool + "npm pack ./p; mkdir -p ~/n/{bin,lib}; export npm_config_prefix=~/n PATH=~/n/bin:$PATH",
			rules:  "--preset node", work: "npm i -g --offline p-1.0.0.tgz", flag: "--allow ~/n",
		},
		"a program's own folder": {work: "mkdir ~/.acme; touch ~/.acme/a", says: "settings", flag: "--allow ~/.acme"},
		"a credential": {
			before: "mkdir ~/.kube; echo made-up > ~/.kube/config", work: "cat ~/.kube/config",
			flag: "--allow-read ~/.kube/config",
		},
		"a credential, shared": {
			before: "mkdir ~/.kube; echo made-up > ~/.kube/config", rules: "--tier shared", work: "cat ~/.kube/config",
			says: "credential", flag: "--allow-read ~/.kube/config",
		},
		"a hidden socket": {
			before: `python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("../../../s")'; ` +
				`export DOCKER_HOST=unix://${HOME%/*}/s`,
			work: `s=${DOCKER_HOST#unix://}; test -S "$s" || { echo "cannot connect to $DOCKER_HOST" >&2; false; }`,
			says: "outside the guard", flag: "--allow-outside BASE/s",
		},
		"mktemp": {work: "name=$(mktemp -p . tmp.XXXXXXXXXX); echo > $name", flag: "--allow 'tmp.??????????'"},
		"many in a folder": {
			before: "mkdir config", work: "touch config/a config/b config/c", says: "and others", flag: "--allow config",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newToolsWorld(t).takeHint(t, c)
		})
	}
}
