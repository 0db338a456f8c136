package suggest

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/toolchain"
)

// portablePresets returns the run's presets that mean the same in a folder which stands in for the root. There, auto
// would take every name for new, and the preset of a package in a subfolder would start from the top.
func portablePresets(rules []audit.Rule) (names []string) {
	for _, rule := range rules {
		marker, isPicked := strings.CutPrefix(rule.Origin, toolchain.AutoPreset+": ")
		isPortable := rule.Pattern != toolchain.AutoPreset && (!isPicked || !strings.Contains(marker, "/"))
		if rule.Kind == audit.RulePreset && isPortable && !slices.Contains(names, rule.Pattern) {
			names = append(names, rule.Pattern)
		}
	}
	return names
}
