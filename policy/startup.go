package policy

import (
	"os"
	"path/filepath"

	"github.com/roguard/roguard/internal/config"
)

// These are the names outside a project that make a later, unguarded process run code.
var (
	startupInHome = []string{
		".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".bashrc.d",
		".kshrc", ".cshrc", ".tcshrc", ".login", ".xprofile", ".xinitrc", ".xsession", ".xsessionrc", ".pam_environment",
		".ssh/config", ".ssh/config.d", ".ssh/rc", ".ssh/environment", ".ssh/authorized_keys", ".ssh/authorized_keys2",
		".gitconfig", "bin", ".local/bin", ".local/share/systemd", "Library/LaunchAgents",
	}
	startupOfZsh    = []string{".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"}
	startupInConfig = []string{
		"fish/config.fish", "fish/conf.d", "fish/functions", "git/config", "direnv",
		"autostart", "systemd", "environment.d",
	}
)

// startupFiles returns the user's as absolute paths. A variable may move some of them, but another
// session may not have that variable, so the usual place counts too.
func startupFiles(home string) (files []string) {
	add := func(folder string, names []string) {
		for _, name := range names {
			if filepath.IsAbs(folder) {
				files = append(files, filepath.Join(folder, name))
			}
		}
	}
	add(home, startupInHome)
	add(home, startupOfZsh)
	add(os.Getenv("ZDOTDIR"), startupOfZsh)
	add(filepath.Join(home, ".config"), startupInConfig)
	add(os.Getenv("XDG_CONFIG_HOME"), startupInConfig)
	return append(files, config.UserFiles()...)
}
