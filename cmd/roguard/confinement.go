package main

import (
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
)

// confinementFlags say how run keeps its command from going round the guard.
type confinementFlags struct {
	tier, outside choice
	allowOutside  []string
	user          string
}

func (f *confinementFlags) addTo(cmd *cobra.Command) {
	f.tier = newChoice("auto", string(audit.TierNamespace), string(audit.TierShared))
	f.outside = newChoice("ro", "rw")
	flags := cmd.Flags()
	flags.Var(&f.tier, "tier", "how to confine the command; auto takes the first that works")
	flags.Var(&f.outside, "outside",
		"whether the command may write outside the folder, beyond temporary files and caches")
	flags.StringArrayVar(&f.allowOutside, "allow-outside", nil,
		"let `PATH`, outside the folder, be written or connected to (repeatable)")
	flags.StringVar(&f.user, "user", "", "as root, run the command as `UID[:GID]`; names work too")
}

func (f *confinementFlags) confinement() (c sandbox.Confinement, err error) {
	c = sandbox.Confinement{OutsideWritable: f.outside.value == "rw", Allow: f.allowOutside}
	if f.tier.value != "auto" {
		c.Tier = audit.Tier(f.tier.value)
	}
	if f.user != "" {
		c.User, err = lookUpUser(f.user)
	}
	return c, err
}

// lookUpUser takes the group, if none is given, and the further groups from the user's account.
func lookUpUser(given string) (*sandbox.User, error) {
	name, group, hasGroup := strings.Cut(given, ":")
	account, err := user.Lookup(name)
	if err != nil {
		account, err = user.LookupId(name)
	}
	var groups []string
	if err != nil {
		account = &user.User{Uid: name, Gid: name}
	} else if !hasGroup {
		groups, _ = account.GroupIds() // fewer groups is the safe side
	}
	if known, err := user.LookupGroup(group); err == nil {
		account.Gid = known.Gid
	} else if hasGroup {
		account.Gid = group
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil || int32(id) == -1 {
			return nil,
				fmt.Errorf("--user %s: %q is neither a number nor a known name; write UID or UID:GID", given, text)
		}
		ids = append(ids, uint32(id))
	}
	return &sandbox.User{UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

// A choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value string
	words []string
}

func newChoice(words ...string) choice { return choice{words[0], words} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return errors.New("use " + strings.Join(c.words, " or "))
	}
	c.value = value
	return nil
}
