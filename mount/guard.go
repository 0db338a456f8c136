// Package mount puts the guard in place: over a folder for all to see (Attach),
// or around one confined command (Prepare).
//
// Prepare runs the calling program again as the command's parent. Importing this
// package is enough to have that process taken over before main starts.
package mount

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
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
	// faulted is closed once the server has to refuse everything.
	faulted chan struct{}
	// stopServer gives the same answer each time.
	stopServer func() error
}

func newGuard(config Config, header audit.Header) (*guard, error) {
	if config.MaxLog < 0 {
		return nil, fmt.Errorf("the cap on the log is %d bytes; give a positive one, or 0 for the default",
			config.MaxLog)
	}
	p := config.Policy
	header.MaxLog = cmp.Or(config.MaxLog, DefaultMaxLog)
	header.Dir = p.Dir()
	header.Observe = p.Observe()
	header.NoProtect = !p.Protects()
	header.Warnings = append(p.Warnings(), header.Warnings...)
	header.Rules = p.Rules()
	streams := declareOutputs(&header, config.Outputs)
	log, err := audit.Create(config.RunDir, header)
	if err != nil {
		return nil, err
	}
	g := &guard{log: log, faulted: make(chan struct{})}
	g.server, err = fuse.New(fuse.Config{
		Policy:  p,
		Log:     log,
		Streams: streams,
		OnEvent: config.OnEvent,
		Answer:  config.Answer,
		OnFault: func(err error) {
			close(g.faulted)
			if config.OnFault != nil {
				config.OnFault(err)
			}
		},
	})
	if err != nil {
		log.Discard()
		return nil, err
	}
	g.stopServer = sync.OnceValue(g.server.Close)
	return g, nil
}

func (g *guard) serve(conn mountpoint.Connection) error {
	return g.server.Serve(fuse.Connection{
		Device:  conn.Device,
		Proc:    conn.Proc,
		Init:    conn.Init,
		OneUser: conn.OneUser,
	})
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
