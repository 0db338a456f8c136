package run

import (
	"os"
	"path/filepath"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// unwatched returns the toolchains and caches that are read without passing the gate, so that no build feels it.
func (r *run) unwatched() (folders []string) {
	for _, named := range append(toolchain.HotFolders(), r.evidence.Installations()...) {
		if info, err := os.Stat(named); err != nil || !info.IsDir() {
			continue
		}
		if folder, err := paths.Resolve(named); err == nil && r.config.Policy.MayGoUnwatched(folder) {
			folders = append(folders, folder)
		}
	}
	return append(folders, r.keyrings()...)
}

// keyrings returns gpg's public ones. It does without their locks only where it finds that it cannot write
// them, and a file behind the gate seems writable until it is opened.
func (r *run) keyrings() (files []string) {
	folder := gnupgHome(r.config.Policy)
	for _, name := range []string{"pubring.kbx", "pubring.gpg", "trustdb.gpg"} {
		file, err := filepath.EvalSymlinks(filepath.Join(folder, name))
		if err == nil && r.config.Policy.MayGoUnwatched(file) {
			files = append(files, file)
		}
	}
	return files
}
