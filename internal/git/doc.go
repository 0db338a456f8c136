// Package git knows a repository: its layout, the commits that a run made, and what it ignores.
//
// The repository is not trusted: the command may have written any of it. Refs,
// reflogs and the index are read here, as plain files of bounded size. Objects and
// ignore patterns are left to the system's git, because only git agrees with git on
// every pack format, hash function and pattern, and because a library would add to
// the start of every run. That git never sees the repository. It is given a scratch
// one that borrows the object store, and an environment of our own, so no hook,
// filter, include, replacement or remote is known to it.
package git
