package run

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// A tier may leave a root without its gate. This file sees that no rule is dropped there in silence.

// declareUngated has header say what becomes of the rules that no gate applies, or refuses to run without one.
func declareUngated(header *audit.Header, rules *policy.Policy) error {
	for _, root := range rules.Roots() {
		if !slices.Contains(header.Roots, root) && slices.Contains(header.Outside, root.Path) {
			header.Limits = append(header.Limits, root.Path+" is writable, and not recorded")
		}
	}
	for _, rule := range rules.PlacedOutside() {
		var err error
		switch _, statErr := os.Stat(rule.Path); {
		case errors.Is(statErr, syscall.ENOTCONN):
			err = errors.New("it leads to a mount whose server has died; run `roguard unmount` on that first")
		case isGated(header, rule.Path):
		case !rule.Grants:
			err = declareRestriction(header, rule)
		case rule.Kind == policy.Allow:
			err = declareGrant(header, rule)
		}
		if err != nil {
			return fmt.Errorf("%s (%s): %w", rule.Rule, rule.Origin, err)
		}
	}
	return nil
}

func declareGrant(header *audit.Header, rule policy.PlacedRule) error {
	if !isOpen(header, rule.Path) && header.Tier == audit.TierShared {
		const cause = "outside the folder, the shared tier can guard only a whole folder that exists"
		if rule.Origin == config.CommandLine {
			return errors.New(cause + "; name one, or give --allow-outside for this, which is not watched")
		}
		// One of the user's defaults must not stop every run.
		header.Warnings = append(header.Warnings, fmt.Sprintf("%s (%s) is left out: %s", rule.Rule, rule.Origin, cause))
		return nil
	}
	const format = "what %s covers in a writable path is not recorded, and cannot be undone"
	header.Limits = append(header.Limits, fmt.Sprintf(format, rule.Rule))
	return nil
}

func declareRestriction(header *audit.Header, rule policy.PlacedRule) error {
	isMount := header.Tier == audit.TierMount
	// Landlock can take nothing back from a writable path. No tier does that for an exception to an allow rule.
	yieldsToOpen := isMount || isUnderLandlock(header) || rule.Kind == policy.Allow
	isVoid := yieldsToOpen && isOpen(header, rule.Path)
	meetsOpen := isMount || overlapsAny(rule.Path, header.Outside)
	switch {
	case isVoid && rule.Origin == config.CommandLine && rule.Kind != policy.Allow:
		return fmt.Errorf("the %s tier cannot enforce it, since %s is writable without the guard; "+
			"leave the rule out, or use the namespace tier of `roguard run`", header.Tier, rule.Path)
	case yieldsToOpen && meetsOpen:
		text := fmt.Sprintf("%s does not hold in the paths that are writable without the guard", rule.Rule)
		header.Warnings = append(header.Warnings, text)
		header.Limits = append(header.Limits, text)
	case meetsOpen || rule.Kind == policy.DenyRead:
		const format = "where nothing is recorded, %s holds only for what was there at the start"
		header.Limits = append(header.Limits, fmt.Sprintf(format, rule.Rule))
	}
	return nil
}

// isUnderLandlock reports whether Landlock stands in for the mounts of the namespace tier.
func isUnderLandlock(header *audit.Header) bool {
	return header.Tier == audit.TierShared && header.Landlock > 0
}

// isGated reports whether path, and all beneath it, passes the gate.
func isGated(header *audit.Header, path string) bool {
	return slices.ContainsFunc(header.Roots, func(root audit.Root) bool {
		holes := lists.Without(header.Outside, func(open string) bool { return !paths.Within(open, root.Path) })
		return paths.Within(path, root.Path) && (root.Scanned || !overlapsAny(path, holes))
	})
}

// isOpen reports whether a path that no gate covers can be written.
func isOpen(header *audit.Header, path string) bool {
	return header.Tier == audit.TierMount ||
		slices.ContainsFunc(header.Outside, func(open string) bool { return paths.Within(path, open) })
}

func overlapsAny(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return paths.Within(path, other) || paths.Within(other, path)
	})
}
