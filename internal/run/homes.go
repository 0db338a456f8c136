package run

import (
	"os"
	"os/user"
	"slices"
	"strconv"
	"syscall"

	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
)

// HOME need not be the home folder of the account that the command runs as, or of the one that called sudo.

// borrowedHomes returns those of the accounts that --user and sudo name. Their credentials are hidden too.
func borrowedHomes(as *sandbox.User, home string) []string {
	uids := []string{os.Getenv("SUDO_UID")}
	if as != nil {
		uids = append(uids, strconv.Itoa(int(as.UID)))
	}
	return homesOf(uids, home)
}

// homeLimits names the home folders that the command may use, though they are not the guarded one.
func homeLimits(as *sandbox.User, home string) (limits []string) {
	others := borrowedHomes(as, home)
	if as == nil {
		others = append(others, homesOf([]string{strconv.Itoa(os.Geteuid())}, home)...)
	}
	for _, other := range slices.Compact(others) {
		limits = append(limits, other+" is a home folder too, but is not HOME, so a credential there may be readable")
	}
	return limits
}

// homesOf leaves out home itself, and a folder such as /usr/sbin, which a system account names but does not own.
func homesOf(uids []string, home string) (homes []string) {
	for _, uid := range uids {
		account, err := user.LookupId(uid)
		if err != nil {
			continue
		}
		var stat syscall.Stat_t
		folder, err := paths.Resolve(account.HomeDir)
		isOwned := err == nil && syscall.Stat(folder, &stat) == nil && strconv.Itoa(int(stat.Uid)) == uid
		if isOwned && folder != home && folder != "/" && !slices.Contains(homes, folder) {
			homes = append(homes, folder)
		}
	}
	return homes
}

// secretsIn returns the stores' usual places in other home folders.
func (w withholding) secretsIn(homes []string) (secrets []credential.Secret) {
	for _, home := range homes {
		machine := credential.Machine{Home: home, Getenv: func(string) string { return "" }}
		for _, store := range credential.Stores() {
			if slices.Contains(w.stores, store.Name) {
				secrets = append(secrets, store.Secrets(machine)...)
			}
		}
	}
	return secrets
}
