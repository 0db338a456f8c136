// Package git knows a repository: its layout, the commits that a run made, and what it tracks and ignores.
//
// The repository is not trusted: the command may have written any of it. Objects, packs, the index and
// ignore patterns are left to the system's git, because only git agrees with git on every format, hash
// function and pattern. That git never sees the repository. It is given a scratch one that borrows the
// object store, and an environment of our own, so no hook, filter, fsmonitor, include, replacement or
// remote is known to it. Without a git, such questions return an error.
//
// Refs, reflogs and config are read here, as plain files of bounded size. They are needed at the start
// of every run, and config also by the gate, where starting a process would cost too much.
package git
