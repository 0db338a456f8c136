package policy

import (
	"path"
	"sync"

	"github.com/roguard/roguard/internal/lib/casefold"
)

// folded returns ig for paths as casefold.Path spells them.
func (ig *ignored) folded() *ignored {
	if ig == nil {
		return nil
	}
	folded := *ig
	folded.isFolded = true
	return &folded
}

// decideFolded only keeps another spelling from reaching a name that is closed. The spelling
// that was asked for is held against the ignore files as well, and both must be allowed.
func (ig *ignored) decideFolded(access Access, name string) Decision {
	for _, spelling := range ig.spellings()[name] {
		if !ig.decideExact(access, spelling).Allowed {
			return Decision{}
		}
	}
	return Decision{Allowed: true, Rule: ig.Rule}
}

// lazySpellings spares the cost to the disks that do not fold names.
func (ig *ignored) lazySpellings() func() map[string][]string {
	return sync.OnceValue(func() map[string][]string {
		spellings := map[string][]string{}
		add := func(folder string, names []string) {
			for _, name := range names {
				name = path.Join(folder, name)
				folded := casefold.Path(name)
				spellings[folded] = append(spellings[folded], name)
			}
		}
		for folder, names := range ig.start.names {
			add(folder, names)
		}
		for root, c := range ig.checkouts {
			add(root, c.tracked)
		}
		return spellings
	})
}
