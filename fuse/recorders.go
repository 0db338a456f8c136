package fuse

import (
	"fmt"
	"math/bits"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/scan"
	"github.com/roguard/roguard/policy"
)

// This file starts and ends the gate's two recorders: the journal of originals, and the scan's tracker.

func (fs *filesystem) openRecorders(root policy.Root) (err error) {
	var streams []realfs.File
	for _, stream := range fs.server.config.Streams {
		streams = append(streams, realfs.File(stream.Fd()))
	}
	fs.tracker, err = scan.Start(fs.rules, streams...)
	if err != nil {
		return fmt.Errorf("cannot scan %s: %w; name a folder that you can read", root.Path, err)
	}
	fs.noted = fs.tracker.Noted
	fs.journal, err = changes.Start(fs.rules, fs.log, fs.server.originals, fs.tracker)
	if err != nil {
		fs.tracker.Close()
		return fmt.Errorf("cannot open %s: %w; name a folder that you can read", root.Path, err)
	}
	return nil
}

// awaitFirstScan comes before a change. In a large tree that scan finishes beside the command.
func (fs *filesystem) awaitFirstScan(req *request) error {
	noted := fs.noted()
	select {
	case <-noted:
		return nil // Only a request that has to wait heeds a signal.
	default:
		return req.wait(noted, nil)
	}
}

// Scan compares the scanned roots with their start, as Close does for the log. Requests wait meanwhile.
func (s *Server) Scan() (found audit.Scan, err error) {
	for _, fs := range s.roots {
		if err := fs.quiesce(func() { fs.compareWithStart(&found) }); err != nil {
			return audit.Scan{}, err
		}
	}
	return found, nil
}

// compareWithStart adds this root's findings to all. No request may be under way.
func (fs *filesystem) compareWithStart(all *audit.Scan) {
	found := fs.tracker.Compare()
	// In a root without a scan, what others do is no part of the run's account. Only the journal asks about it.
	if fs.tracker.IsWhole() {
		found.PutBack = fs.journal.PutBack(found)
		all.Include(found, fs.log)
	}
}

// Digest returns a number that differs once anything in the scanned roots has changed by any route, or in the
// others through the gate, routine files aside. whole is false if it cannot vouch for all of them.
func (s *Server) Digest() (digest uint64, whole bool) {
	digest = s.unscannedChanges.Load()
	for _, fs := range s.roots {
		if !fs.tracker.IsWhole() {
			continue
		}
		var own uint64
		err := fs.quiesce(func() { own, whole = fs.tracker.Digest() })
		if err != nil || !whole {
			return 0, false
		}
		digest = bits.RotateLeft64(digest, 1) ^ own
	}
	return digest, true
}

// countUnscanned takes each change that has landed.
func (fs *filesystem) countUnscanned(e *audit.Event) {
	if !fs.tracker.IsWhole() && !e.Routine && !e.IsHousekeeping() && e.Rule.Kind != audit.RuleHook {
		fs.server.unscannedChanges.Add(1)
	}
}

// finishRecording is for when no request can come any more.
func (s *Server) finishRecording() {
	defer s.closeRecorders()
	if s.fault != nil {
		return
	}
	var found audit.Scan
	for _, fs := range s.roots {
		fs.compareWithStart(&found)
		fs.journal.Finish()
	}
	_ = s.config.Log.Scanned(found) // A failure is kept, and reported by the seal.
}

func (s *Server) closeRecorders() {
	for _, fs := range s.roots {
		fs.journal.Close()
		fs.tracker.Close()
	}
	s.originals.Close()
}
