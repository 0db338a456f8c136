// Package mount puts the guard in place: over a folder for all to see (Attach),
// or around one confined command (Prepare).
//
// Prepare runs the calling program again as the command's parent. This
// package's init function takes that process over before main starts.
package mount

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/policy"
)

// Config describes a run.
type Config struct {
	Policy *policy.Policy
	// RunDir is a new or empty folder for the run. The default is one in audit.Store.
	RunDir string
	// MaxLog is the size of the log, in bytes, past which reads are only counted. At
	// twice that, changes are refused. 0 means DefaultMaxLog.
	MaxLog int64
	// Outputs are files that are written to directly during the run, as standard output
	// and error are. If they are in the folder, that is a limit, not an unguarded change.
	Outputs []*os.File
	// Typed is the command as the log is to name it, if Prepare gets it with additions.
	Typed []string
	// These are as in fuse.Config.
	OnEvent func(audit.Event)
	Answer  func(caller *audit.Process, question string) ([]byte, error)
	OnFault func(error)
}

// DefaultMaxLog is the default for Config.MaxLog.
const DefaultMaxLog = 1 << 30

// A guard is a run's log and the server that writes to it.
type guard struct {
	log    *audit.Writer
	server *fuse.Server
	// stopServer gives the same answer each time.
	stopServer func() error
}

func newGuard(config Config, header audit.Header) (*guard, error) {
	if config.MaxLog < 0 {
		return nil, fmt.Errorf("the cap on the log is %d bytes; give a positive one, or 0 for the default", config.MaxLog)
	}
	p := config.Policy
	header.MaxLog = cmp.Or(config.MaxLog, DefaultMaxLog)
	header.Dir, header.Observe, header.NoProtect = p.Dir(), p.Observe(), !p.Protects()
	header.Warnings = append(p.Warnings(), header.Warnings...)
	header.Rules = p.Rules()
	streams := declareOutputs(&header, config.Outputs)
	log, err := audit.Create(config.RunDir, header)
	if err != nil {
		return nil, err
	}
	server, err := fuse.New(fuse.Config{Policy: p, Log: log, Streams: streams, OnEvent: config.OnEvent, Answer: config.Answer, OnFault: config.OnFault})
	if err != nil {
		log.Discard()
		return nil, err
	}
	return &guard{log, server, sync.OnceValue(server.Close)}, nil
}

// Log returns the run's log, to store files with. Close seals it.
func (g *guard) Log() *audit.Writer { return g.log }

// Scan is fuse.Server's.
func (g *guard) Scan() (audit.Scan, error) { return g.server.Scan() }

// Digest is fuse.Server's.
func (g *guard) Digest() (digest uint64, whole bool) { return g.server.Digest() }

// discard undoes a run that never started.
func (g *guard) discard() {
	_ = g.stopServer() // the reason for giving up is already on its way to the user
	g.log.Discard()
}

// finish stops the server and seals the log, unless a fault left it incomplete.
func (g *guard) finish(exit *int) (seal string, err error) {
	if fault := g.stopServer(); fault != nil {
		_ = g.log.Close() // most likely the same fault again
		return "", fmt.Errorf("the guard had to refuse everything, and the log is unsealed: %w", fault)
	}
	return g.log.Seal(exit)
}

// Exit statuses for a command that did not run to its end, as a shell and timeout(1) have them.
const (
	StatusTimedOut    = 124
	StatusUnguarded   = 125
	StatusNotRunnable = 126
	StatusNotFound    = 127
)

type statusError struct {
	status int
	error
}

// Status returns the exit status that stands for an error from this package.
func Status(err error) int {
	if known, ok := errors.AsType[*statusError](err); ok {
		return known.status
	}
	return StatusUnguarded
}

// An obstacle is a reason why this machine cannot give a tier, with its fix.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func isObstacle(err error) bool {
	_, is := errors.AsType[obstacle](err)
	return is
}
