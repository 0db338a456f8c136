package integration

import (
	"fmt"
	"testing"
	"time"
)

// withAndWithoutHome returns two commands that run script: with the home folder behind the gate, and with
// the same folders while HOME names none.
func withAndWithoutHome(rules, script string) (with, without []string) {
	const run = `export XDG_STATE_HOME=~/.local/state XDG_CACHE_HOME=~/.cache real=$HOME
		HOME=%s exec roguard run %s -- bash -ec 'HOME=$real; '"$0"`
	return []string{"bash", "-ec", fmt.Sprintf(run, "$HOME", rules), script},
		[]string{"bash", "-ec", fmt.Sprintf(run, "/nonexistent", rules), script}
}

// BenchmarkHomeStart times a run of nothing in a home folder that has credentials, toolchains and a client's state.
func BenchmarkHomeStart(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Minute
	for _, files := range []int{0, 500_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			w := newFarWorld(b, ordinary).quick().movedHome()
			w.sh(`cd; mkdir -p .ssh .aws .gnupg .config/gh .rustup .cargo/{bin,registry} .nvm .pyenv go/pkg/mod .claude/projects/a
				touch .ssh/{id_ed25519,config} .aws/credentials .config/gh/hosts.yml .bash_history .claude/.credentials.json`)
			(&world{b, w.account, w.base, w.base + "/home"}).plant(files)
			with, without := withAndWithoutHome("", "true")
			times := w.medians(41, with, without)
			b.ReportMetric(times[0], "with-ms")
			b.ReportMetric(times[1], "without-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkHomeBuild times a cold build whose toolchain, cache and project all lie in the home folder.
func BenchmarkHomeBuild(b *testing.B) {
	w := newFarWorld(b, ordinary).quick().movedHome()
	w.sh(`mkdir ~/tools; cp -RL "$(go env GOROOT)" ~/tools/go; printf 'module app\ngo 1.26\n' > go.mod
		echo 'package main; import ("encoding/json"; "os"); func main() { json.NewEncoder(os.Stdout).Encode(1) }' > main.go`)
	with, without := withAndWithoutHome("--allow . --preset go", "rm -rf ~/.cache/go-build/*; go build -o /dev/null .")
	for _, argv := range [][]string{with, without} {
		argv[2] = "PATH=~/tools/go/bin:$PATH; " + argv[2]
	}
	times := w.medians(9, with, without)
	b.ReportMetric(times[0], "with-ms")
	b.ReportMetric(times[1], "without-ms")
	b.ReportMetric(times[0]/times[1], "ratio")
	b.ReportMetric(0, "ns/op")
}
