package fuse

import (
	"fmt"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/scan"
)

func (fs *filesystem) startScan() (err error) {
	var streams []realfs.File
	for _, stream := range fs.Streams {
		streams = append(streams, realfs.File(stream.Fd()))
	}
	if fs.ledger, err = scan.Start(fs.Policy, streams...); err != nil {
		return fmt.Errorf("cannot scan %s: %w; name a folder that you can read", fs.Policy.Dir(), err)
	}
	if fs.journal, err = changes.Start(fs.Policy, fs.Log, fs.ledger.TakeEdited); err != nil {
		fs.ledger.Close()
		return fmt.Errorf("cannot save originals in %s: %w", fs.Log.Folder(), err)
	}
	return nil
}

// Scan compares the folder with its start, as Close does for the log. Requests wait meanwhile.
func (s *Server) Scan() (found audit.Scan, err error) {
	err = s.fs.alone(func() { found = s.fs.compareWithStart() })
	return found, err
}

// compareWithStart needs no request to be under way.
func (fs *filesystem) compareWithStart() audit.Scan {
	found := fs.ledger.Compare()
	found.PutBack = fs.journal.PutBack(found)
	return found
}

// Digest returns a number that differs once anything in the folder has changed by any
// route, routine files aside. whole is false if it cannot vouch for all of the folder.
func (s *Server) Digest() (digest uint64, whole bool) {
	_ = s.fs.alone(func() { digest, whole = s.fs.ledger.Digest() }) // then it is not whole
	return digest, whole
}

// finishScan is for when no request can come any more.
func (fs *filesystem) finishScan() {
	fs.scanOnce.Do(func() {
		defer fs.ledger.Close()
		defer fs.journal.Close()
		if fs.fault == nil {
			found := fs.compareWithStart()
			fs.journal.Finish()
			_ = fs.Log.Scanned(found) // a failure is kept, and reported by the seal
		}
	})
}
