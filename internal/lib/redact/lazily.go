package redact

import (
	"regexp"
	"sync"
)

// lazily compiles a pattern at its first use. Each start of roguard, and so each hook, would otherwise pay for all.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
