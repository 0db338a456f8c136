package git

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// newPushes returns the changes to the config that would make the user's next push run something, or go elsewhere.
// Only the end of a run can tell: an address is harmless when it is set, and the hooks may come later.
func (w Rewrite) newPushes(files *reader) (found []Loss) {
	if _, isChanged := w.Before[configName]; !isChanged {
		return nil
	}
	textWas, textNow := w.read(configName, files)
	was, _ := parseConfig([]byte(textWas)) // Git would not get past the error either.
	now, _ := parseConfig([]byte(textNow))
	top := cmp.Or(FromGitDir(w.Folder).Worktree, w.Folder)
	for _, e := range now {
		isAddress := e.section == "remote" && (e.key == "url" || e.key == "pushurl") ||
			e.section == "branch" && (e.key == "remote" || e.key == "pushremote") && e.value != "."
		isOld := slices.ContainsFunc(was, func(old configEntry) bool {
			return old.key == e.key && old.value == e.value
		})
		switch {
		case isAddress && !isOld && runsOnPush(top, e.value):
			found = append(found, Loss{Kind: ArmedRemote, File: configName, Detail: e.name()})
		case isAddress && e.section == "branch" && divertsPush(e, was, now):
			found = append(found, Loss{Kind: DivertedPush, File: configName, Detail: e.name()})
		}
	}
	return found
}

// divertsPush reports whether a branch's remote leads to an address that the config did not have. A branch's first
// upstream diverts nothing, since a plain push had nowhere to go.
func divertsPush(remote configEntry, was, now []configEntry) bool {
	hadUpstream := slices.ContainsFunc(was, func(old configEntry) bool {
		return old.section == remote.section && old.subsection == remote.subsection && old.key == "remote"
	})
	if remote.key == "remote" && !hadUpstream {
		return false
	}
	return slices.ContainsFunc(addressesOf(remote.value, now), func(address string) bool {
		return !slices.ContainsFunc(was, func(old configEntry) bool { return old.value == address })
	})
}

// addressesOf takes a remote's name, or else an address, as git does.
func addressesOf(remote string, config []configEntry) (addresses []string) {
	for _, e := range config {
		if e.section == "remote" && e.subsection == remote && (e.key == "url" || e.key == "pushurl") {
			addresses = append(addresses, e.value)
		}
	}
	if addresses == nil {
		return []string{remote}
	}
	return addresses
}

// runsOnPush tries the names that git does.
func runsOnPush(top, address string) bool {
	if rest, isURL := strings.CutPrefix(address, "file://"); isURL {
		rest, _ = url.PathUnescape(rest) // Git would find nothing either.
		_, rest, _ = strings.Cut(rest, "/")
		address = "/" + rest
	}
	// These mean something else to each process.
	if paths.WithinAny(filepath.Clean(address), []string{"/proc", "/dev/fd"}) {
		return true
	}
	if rest, isInHome := strings.CutPrefix(address, "~/"); isInHome {
		address = inHome(rest)
	}
	if !filepath.IsAbs(address) {
		address = top + "/" + address // Cleaning it would take a ".." after a link for what it is not.
	}
	return slices.ContainsFunc([]string{"", "/.git", ".git", ".git/.git"}, func(ending string) bool {
		folder, _ := filepath.EvalSymlinks(address + ending) // Most addresses are no folders.
		if target, isPointer := strings.CutPrefix(readLine(folder), "gitdir: "); isPointer {
			folder = resolve(filepath.Dir(folder), target)
		}
		return folder != "" && isFile(filepath.Join(folder, head)) &&
			runsAnything(cmp.Or(resolve(folder, readLine(filepath.Join(folder, "commondir"))), folder))
	})
}

func runsAnything(gitFolder string) bool {
	_, isHarmful := ConfigChange{
		Wanted: readOrEmpty(filepath.Join(gitFolder, configName)), IsNew: true,
		MayWorkIn: func(string) bool { return false },
	}.Harm()
	return isHarmful || isFile(filepath.Join(gitFolder, "config.worktree")) ||
		slices.ContainsFunc(hookNames, func(hook string) bool {
			content, err := readPlain(filepath.Join(gitFolder, "hooks", hook), maxBlob)
			return !isAbsent(err) && !IsLFSHook(hook, content)
		})
}
