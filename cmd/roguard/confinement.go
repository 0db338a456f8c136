package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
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
	flags.Var(&f.outside, "outside", "whether the command may write outside the folder, beyond temporary files and caches")
	flags.StringArrayVar(&f.allowOutside, "allow-outside", nil, "let `PATH`, outside the folder, be written or connected to (repeatable)")
	flags.StringVar(&f.user, "user", "", "as root, run the command as `UID[:GID]`; names work too")
}

func (f *confinementFlags) confinement(start *evidence.Start, rulesFile string) (c mount.Confinement, err error) {
	c = mount.Confinement{OutsideWritable: f.outside.value == "rw", Allow: slices.Concat(f.allowOutside, start.Data())}
	if f.tier.value != "auto" {
		c.Tier = audit.Tier(f.tier.value)
	}
	if info, err := os.Stat(rulesFile); err == nil && info.Mode().IsRegular() {
		c.Protect = []string{rulesFile}
	}
	c.State = []mount.State{{Except: start.Settings()}}
	for _, client := range start.States() {
		c.State = append(c.State, stateOf(client)...)
	}
	if f.user != "" {
		c.User, err = lookUpUser(f.user)
	}
	return c, err
}

// stateOf returns what a client must write, and its missing settings: only what exists can be made read-only.
func stateOf(client client.State) []mount.State {
	states := []mount.State{{Path: client.Folder}, {Path: client.Config, Initial: "{}\n"}, {Path: client.Temp}}
	for _, name := range client.Settings {
		file := filepath.Join(client.Folder, name)
		_, err := os.Lstat(file)
		if blank := client.Blanks[name]; err != nil && (blank != "" || strings.HasSuffix(name, "/")) {
			states = append(states, mount.State{Path: file, Initial: blank})
		}
	}
	return states
}

// lookUpUser takes the group, if none is given, and the further groups from the user's account.
func lookUpUser(given string) (*mount.User, error) {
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
			return nil, fmt.Errorf("--user %s: %q is neither a number nor a known name; write UID or UID:GID", given, text)
		}
		ids = append(ids, uint32(id))
	}
	return &mount.User{UID: ids[0], GID: ids[1], Groups: ids[2:]}, nil
}

// advise says at the start what would otherwise show as a puzzling failure.
func advise(command *mount.Command, rules *policy.Policy, as *mount.User) {
	if temp, err := paths.Resolve(os.TempDir()); err == nil {
		if name, inside := paths.Relative(temp, rules.Dir()); inside && !rules.Decide(policy.Write, name).Allowed {
			inform("note: the temporary folder is in the guarded one, so the rules bind it; add --allow %s, or set TMPDIR", name)
		}
	}
	if obstacle := command.SandboxObstacle(); obstacle != "" {
		inform("note: a client's own sandbox cannot start in this run: %s", obstacle)
	}
	var home syscall.Stat_t
	if as != nil && syscall.Stat(os.Getenv("HOME"), &home) == nil && home.Uid != as.UID {
		inform("note: HOME is still %s, which is not user %d's; set it, if the command keeps state there", os.Getenv("HOME"), as.UID)
	}
}

func describeOutside(header audit.Header) string {
	if slices.Contains(header.Outside, "/") {
		return "writable, and not guarded"
	}
	text := "read-only, but for " + fromHome(header.Outside)
	if len(header.Hidden) > 0 {
		text += "; " + report.Count(len(header.Hidden), "container or session socket") + " hidden"
	}
	return text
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
