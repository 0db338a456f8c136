package integration

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
)

const (
	rounds = 15
	// How long the loopback lets the kernel cache names and attributes.
	cacheTime = time.Second
)

// BenchmarkAgainstLoopback runs each workload natively, on go-fuse's stock
// loopback and under roguard, in turn, and reports the medians.
func BenchmarkAgainstLoopback(b *testing.B) {
	w := newWorld(b, root)
	goSource := strings.TrimSpace(w.ok("go", "env", "GOROOT")) + "/src"
	w.ok("bash", "-ec", `cp -RL "$0" tree; chmod -R u+w tree; tar cf ../archive -C tree cmd/go; sleep 1
		cd tree; git init -q; git add -A; git -c user.name=n -c user.email=n@example.invalid -c gc.auto=0 commit -qm m
		mkdir ../../loopback ../../roguard`, goSource)
	tree := w.dir + "/tree"

	loopbackRoot, err := fs.NewLoopbackRoot(tree)
	require.NoError(b, err)
	loopback, err := fs.Mount(w.base+"/loopback", loopbackRoot, &fs.Options{
		EntryTimeout: new(cacheTime), AttrTimeout: new(cacheTime), MountOptions: fuse.MountOptions{DirectMountStrict: true},
	})
	require.NoError(b, err)
	defer func() { require.NoError(b, loopback.Unmount()) }()
	w.ok("roguard", "mount", tree, "--at", "../roguard", "--allow", ".", "--run-dir", "../run", "--daemon")
	defer w.ok("roguard", "unmount", "../roguard")

	places := []struct{ name, dir string }{{"native", tree}, {"loopback", w.base + "/loopback"}, {"roguard", w.base + "/roguard"}}
	for _, workload := range []struct{ name, script string }{
		{"git-status", "git status --short"},
		{"grep", "grep -r --exclude-dir=.git -l 'func Fprintf' ."},
		{"untar", "mkdir x; tar xf " + w.base + "/archive -C x; rm -r x"},
	} {
		b.Run(workload.name, func(b *testing.B) {
			times := map[string][]time.Duration{}
			for range rounds {
				for _, place := range places {
					// Without this pause, the loopback would find some names cached and not others.
					time.Sleep(cacheTime)
					start := time.Now()
					(&world{b, root, w.base, place.dir}).sh(workload.script)
					times[place.name] = append(times[place.name], time.Since(start))
				}
			}
			for name, samples := range times {
				slices.Sort(samples)
				b.ReportMetric(float64(samples[rounds/2].Milliseconds()), name+"-ms")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	files := strings.Count(w.ok("git", "-C", tree, "ls-files"), "\n")
	require.Greater(b, strings.Count(w.ok("cat", "../run/audit.jsonl"), `"op":"read"`), rounds*files, "the log must hold the opens")
}
