package run

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// Writable returns the folders that any run under rules may write past the gate, with their links resolved.
func Writable(rules *policy.Policy) []string {
	cache, _ := os.UserCacheDir() // Without one, there is none to write in.
	return slices.Concat(paths.ResolveEach(append(paths.Temporary(), cache)...), rules.Caches(), rules.AllowOutside())
}

// bindOutside tells the sandbox what the rules say of the paths that the command reaches past the gate.
func bindOutside(spec *sandbox.Spec, rules *policy.Policy) {
	spec.Allow = slices.Concat(spec.Allow, rules.AllowOutside())
	spec.Repository.Path, spec.Repository.Except = rules.Repository()
	opened := paths.ResolveEach(spec.Allow...)
	if spec.OutsideWritable {
		opened = []string{"/"}
	}
	writable := slices.Concat(opened, Writable(rules))
	for _, state := range spec.State {
		writable = append(writable, paths.ResolveEach(state.Path)...)
	}
	spec.Protect = append(spec.Protect, rules.Unwritable(writable)...)

	for _, file := range config.UserFiles() {
		spec.Protect = append(spec.Protect, file, filepath.Dir(file))
		for _, folder := range paths.ResolveEach(filepath.Dir(file)) {
			root, _ := rules.Holding(folder)
			// Only what exists can be made read-only.
			if paths.WithinAny(folder, opened) || root == nil && paths.WithinAny(folder, writable) {
				makeOwn(folder)
			}
		}
	}
}

// makeOwn makes a folder unless that would leave one of root's in another user's home, as under sudo.
// If it stays missing, the sandbox still reports a command that makes it.
func makeOwn(folder string) {
	var stat syscall.Stat_t
	above := folder
	for syscall.Stat(above, &stat) != nil && above != "/" {
		above = filepath.Dir(above)
	}
	if int(stat.Uid) == os.Geteuid() {
		_ = os.MkdirAll(folder, 0o700)
	}
}
