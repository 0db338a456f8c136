package policy

import (
	"os"
	"path/filepath"
)

// These are the names outside a project that make a later, unguarded process run code.
var (
	startupInHome = []string{
		".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".bashrc.d",
		".kshrc", ".cshrc", ".tcshrc", ".login",
		".xprofile", ".xinitrc", ".xsession", ".xsessionrc", ".pam_environment",
		".ssh/config", ".ssh/config.d", ".ssh/rc", ".ssh/environment", ".ssh/authorized_keys", ".ssh/authorized_keys2",
		".gitconfig", "bin", ".local/bin", ".local/share/systemd", "Library/LaunchAgents",
	}
	startupOfZsh    = []string{".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"}
	startupInConfig = []string{
		"fish/config.fish", "fish/conf.d", "fish/functions", "git/config", "direnv",
		"autostart", "systemd", "environment.d",
	}
)

// startupFiles returns the user's, and where they lead, as the guard will see them. A variable may move
// some of them, but a later process may not have that variable, so the usual place counts too.
func startupFiles(home string) (files []string) {
	add := func(folder string, names []string) {
		if !filepath.IsAbs(folder) {
			return
		}
		spellings := follow("/", folder)
		for _, name := range names {
			for _, spelling := range spellings {
				files = append(files, filepath.Join(spelling, name))
			}
			files = append(files, linkTargets(spellings[len(spellings)-1], name)...)
		}
	}
	add(home, startupInHome)
	add(home, startupOfZsh)
	add(os.Getenv("ZDOTDIR"), startupOfZsh)
	add(filepath.Join(home, ".config"), startupInConfig)
	add(os.Getenv("XDG_CONFIG_HOME"), startupInConfig)
	return files
}
