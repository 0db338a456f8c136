package fuse

import "github.com/roguard/roguard/audit"

// witnessed tells the Witness of a request that has been recorded, and returns what is due when it is over.
func (fs *filesystem) witnessed(req *request, e *audit.Event) (after func()) {
	if witness := fs.server.config.Witness; witness != nil {
		after = witness(fs.log.Named(*e))
	}
	if after == nil {
		return func() {}
	}
	req.isWitnessed = true
	return after
}
