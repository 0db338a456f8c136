package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// People link parts of a client's state, such as its transcripts, to another disk or to a folder that is synced.
// Such a link opens its target to the client, so it counts only if no command of a run can have made it.

// withLinks gives each client the links that count. notes are about the others.
func withLinks(clients []client.Presence, p *policy.Policy) (linked []client.Presence, notes []string) {
	for _, c := range clients {
		c.Links = map[string]string{}
		folder, _ := paths.Resolve(c.Folder) // One that cannot be reached has no links.
		targets := paths.LinksIn(folder)
		for _, name := range slices.Sorted(maps.Keys(targets)) {
			target := targets[name]
			if c.HasOwnRules(name) || paths.Within(target, folder) || !isFileOrFolder(target) {
				continue
			}
			if doubt := doubtAbout(filepath.Join(folder, name), target, p); doubt == "" {
				c.Links[name] = target
			} else if c.InUse {
				const format = "%s may not write to %q through the link %q, since %s"
				notes = append(notes, fmt.Sprintf(format, c.Title, target, filepath.Join(c.Folder, name), doubt))
			}
		}
		linked = append(linked, c)
	}
	return linked, notes
}

func isFileOrFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}

// doubtAbout returns why a link does not count, with the fix, or "".
func doubtAbout(link, target string, p *policy.Policy) string {
	isHeld := func(root policy.Root) bool { return paths.Within(root.Path, target) }
	switch {
	case paths.Within(link, target), slices.ContainsFunc(p.Roots(), isHeld):
		return "that holds more than its state; link it to a folder of its own"
	case !leadsStraight(link, target, p.Home()):
		return "a further link is on the way, which a command may have made; link it straight there"
	case wasExposed(link):
		return "the link was made while a run could write there; if it is yours, make it again while none can"
	}
	return ""
}

// leadsStraight lets the way pass only such further links as /home or ~/Dropbox, which lie where no run writes unasked.
func leadsStraight(link, target, home string) bool {
	text, err := os.Readlink(link)
	if err != nil {
		return false
	}
	at := filepath.Dir(link)
	if filepath.IsAbs(text) {
		at = "/"
	}
	for step := range strings.SplitSeq(text, "/") {
		next := filepath.Join(at, step)
		if at == "/" || at == home || resolvedOrEmpty(next) == home {
			next = resolvedOrEmpty(next)
		} else if next != resolvedOrEmpty(next) {
			return false
		}
		at = next
	}
	return at == target
}

func resolvedOrEmpty(name string) string {
	resolved, _ := filepath.EvalSymlinks(name)
	return resolved
}
