package git

import "regexp"

// LFSHooks are those that Git LFS installs whenever it finds them missing. Without pre-push, a push would leave
// the large files behind.
var LFSHooks = []string{"pre-push", "post-checkout", "post-commit", "post-merge"}

// lfsHook lets the message differ between versions, but not hold anything that the shell would act on.
var lfsHook = regexp.MustCompile(`^#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 \|\| ` +
	`\{ (?:echo >&2|printf >&2 "\\n%s\\n\\n") "(?:\\n|[\w .,;'()/-])*"; exit 2; \}\ngit lfs ([a-z-]+) "\$@"\n$`)

// IsLFSHook reports whether content is what Git LFS writes for the hook of this name.
func IsLFSHook(name string, content []byte) bool {
	match := lfsHook.FindSubmatch(content)
	return match != nil && string(match[1]) == name
}
