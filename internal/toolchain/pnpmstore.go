package toolchain

import (
	"cmp"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// pnpmStoreVariable tells pnpm of its store, from version 11 on.
const pnpmStoreVariable = "pnpm_config_store_dir"

// keepPnpmToStore is needed because pnpm cannot link from its store into the guarded folder. It would then start an
// empty store in the project, and fetch everything again.
func keepPnpmToStore(store, project string) string {
	if storeNamedIn(filepath.Join(project, "pnpm-workspace.yaml")) != "" {
		return "" // The variable would overrule the project.
	}
	return pnpmStoreVariable + "=" + store
}

// pnpmSettings returns where the user's own settings of that name are.
func pnpmSettings(name string) string {
	return cmp.Or(expand("$XDG_CONFIG_HOME/pnpm/"+name), expand("$HOME/.config/pnpm/"+name))
}

// storeNamedIn returns "" also for a file that is missing or broken, of which pnpm will tell.
func storeNamedIn(file string) string {
	var settings struct {
		StoreDir string `yaml:"storeDir"`
	}
	_ = yaml.Unmarshal(contentOf(os.DirFS(filepath.Dir(file)), filepath.Base(file)), &settings)
	return settings.StoreDir
}
