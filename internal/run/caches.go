package run

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// sortCaches tells the sandbox what is to become of the writes to each cache.
func (r *run) sortCaches(spec *sandbox.Spec) {
	sorted := &spec.Caches
	for _, cache := range toolchain.Caches() {
		for _, folder := range cache.Folders() {
			if cache.Variable != nil && r.isGranted(folder) {
				r.addUnlessSet(spec, cache.Variable(folder, r.config.Policy.Dir()))
			}
			switch cache.Sharing {
			case toolchain.Layered:
				sorted.Layered = append(sorted.Layered, folder)
			case toolchain.Shared:
				sorted.Shared = append(sorted.Shared, folder)
			case toolchain.Growing:
				sorted.Shared = append(sorted.Shared, folder)
				sorted.Layered = append(sorted.Layered, installsIn(folder)...)
			case toolchain.Inert:
				sorted.Inert = append(sorted.Inert, folder)
			case toolchain.Service:
				r.keepFromDaemon(spec, folder, cache.Redirect)
			}
		}
	}
}

// addUnlessSet takes NAME=value, or "".
func (r *run) addUnlessSet(spec *sandbox.Spec, variable string) {
	if name, _, _ := strings.Cut(variable, "="); name != "" && os.Getenv(name) == "" {
		r.addEnv(spec, []string{variable})
	}
}

// isGranted reports whether a preset in force has the cache.
func (r *run) isGranted(cache string) bool {
	target := paths.ResolveEach(cache)
	return target != nil && slices.Contains(r.config.Policy.Caches(), target[0])
}

// keepFromDaemon makes a tool start a daemon of the run's own. That takes no preset, since the user may have made
// the tool's folder writable in another way. But nothing is made for a tool that has never been used.
func (r *run) keepFromDaemon(spec *sandbox.Spec, folder string, redirect toolchain.Option) {
	if _, err := os.Stat(filepath.Dir(folder)); err != nil && !r.isGranted(folder) {
		return
	}
	spec.Services = append(spec.Services, folder)
	if redirect.Variable == "" {
		return
	}
	option := shell.Quote(redirect.Prefix + filepath.Join(folder, "roguard-"+rand.Text()))
	options := strings.TrimSpace(os.Getenv(redirect.Variable) + " " + option)
	r.addEnv(spec, []string{redirect.Variable + "=" + options})
}

// installsIn leaves out the hidden folders, from which a tool moves a new install into place.
func installsIn(cache string) (folders []string) {
	entries, _ := os.ReadDir(cache) // It need not exist.
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(cache, entry.Name()))
		}
	}
	return folders
}
