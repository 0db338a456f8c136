// Package fuse is the guarded filesystem: it serves real folders, and sends
// every open and every change through one gate that decides, records, then acts.
// Package mount puts it in place.
//
// It speaks go-fuse's raw protocol and keeps its own nodes, one for each name, because the rules are about names.
// A handler locks the paths that it is about (pathlock.go), finds what they stand for (resolve.go), and passes
// the gate (gate.go). It hands a request that involves a staged name to the stage (stage*.go). The files
// filelock*.go are about the locks that the mount's users take, not about ours.
//
// # Hazards
//
//   - The path of a node holds only while the request has a path lock on it.
//   - A handler that takes a further path lock may be run again from its start, so it does that before any effect.
//   - Reading a caller's /proc entry can wait for a page fault that waits for us.
//     So it happens before any lock is taken, and never for READ or WRITE.
//   - ENOSYS makes the kernel stop sending that kind of request for good.
//   - Invalidating a name, or a file's content, from inside a handler can
//     deadlock. Attributes and listings are safe. From elsewhere it waits for
//     requests, so the device must be served for as long as that goes on.
//   - A name that gets a new node loses whatever a nested sandbox mounted on it.
//   - The serving process must not use the mount through package os, or start a
//     process inside it.
//
// # Lock order
//
// A lock may be taken only while none from the same line or a later one is held. These may be held across I/O
// on the real tree, so each covers as little as it can:
//
//  1. lockSet.refreshing: one file, while its cache is made true for someone who has locked it
//  2. filesystem.expiring: exclusive only when the mount ends
//  3. filesystem.catchingUp: the handling of edits from outside, which of the requests only a file lock waits for
//  4. path locks: a request gets all of its own at once, and never waits for more while it has some. A change
//     holds them while it waits for the first scan, which takes none
//  5. linkIndex.walking: the search for hard links, which only a request about a linked file waits for
//  6. linkIndex.moving: exclusive only for a search that has to be repeated
//  7. lockSet.mu: one file's locks (lockTable.follow takes both kinds, in the order of their lockKind);
//     Journal.saving in package changes: one file, while it is saved
//  8. in package changes, storeLink.mu: one removed original; secrets.search: linked files under deny-read rules
//
// These are never held across I/O on the real tree:
//
//  9. pathTable.mu, lockTable.mu, the journal's index.mu, the transport's Device.receiving, and the scan's
//     Tracker.mu (which Compare holds for its walk, but only while the mount is quiesced)
//  10. nodeTable.mu, linkIndex.mu, recentOpens.mu, writeHistory.mu, and the rest of those in changes and scan
//  11. those of the log, of the policy and of proc.Callers
//
// On macOS, package realfs also lists one folder at a time.
package fuse
