// Package run is the life of one run, for the command line and for the library alike:
//
//  1. Read the clients' settings, and protect them along with their scripts, this program and the runs' folders.
//  2. Start the log and the server, and mount: for all to see (Attach), or around one command (Prepare).
//  3. Copy the transcripts, and answer the hooks and `roguard gate`, while the run is going.
//  4. Stop the server, store the transcripts and git's account, and seal the log.
//  5. Judge what was stored.
package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/custody"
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
	// These are as in fuse.Config.
	OnEvent func(audit.Event)
	OnFault func(error)
	// OnAllow, if set, is told of each rule that `roguard allow` adds.
	OnAllow func(audit.Rule)
}

// DefaultMaxLog is the default for Config.MaxLog.
const DefaultMaxLog = 1 << 30

// A run is what a Mount and a Command have in common.
type run struct {
	config     Config
	evidence   *evidence.Start
	supervisor *control.Supervisor
	// settings are the paths that steer a client or git. They are protected inside the folder and outside.
	settings []string
	withheld withholding
	// doubts are about the links in the clients' state that do not count.
	doubts []string

	// The rest is set by open.
	log         *audit.Writer
	server      *fuse.Server
	transcripts *custody.Keeper
	exposure    *exposure
	// faulted is closed once the server has to refuse everything.
	faulted chan struct{}
	// stopServer gives the same answer each time.
	stopServer func() error
}

// newRun changes nothing on the disk. argv is nil for a mount.
func newRun(config Config, given sandbox.Confinement, argv []string, goal control.Config) (*run, error) {
	if config.MaxLog < 0 {
		return nil, fmt.Errorf("the cap on the log is %d bytes; give a positive one, or 0 for the default",
			config.MaxLog)
	}
	start := evidence.Snapshot(config.Policy.Dir(), argv)
	settings := start.Settings()
	protected, doubts, err := protect(config.Policy, start, settings)
	if err != nil {
		return nil, err
	}
	if protected, err = protected.WithRunFolder(config.RunDir); err != nil {
		return nil, err
	}
	start.NoteRoots(protected.Roots())
	withheld := withhold(protected, start, argv)
	if config.Policy, err = withheld.hide(protected, given); err != nil {
		return nil, err
	}
	goal.GateCommand = ownCommand() + " gate"
	goal.IsGenerated = protected.Generated()
	goal.OnAllow = config.OnAllow
	supervisor := control.New(goal)
	return &run{
		config: config, evidence: start, supervisor: supervisor, settings: settings, withheld: withheld, doubts: doubts,
	}, nil
}

// open starts the log and the server. header has the part that describes the tier.
func (r *run) open(header audit.Header) (err error) {
	p := r.config.Policy
	header.MaxLog = cmp.Or(r.config.MaxLog, DefaultMaxLog)
	header.Dir = p.Dir()
	header.Home = p.Home()
	header.Observe = p.Observe()
	header.NoProtect = !p.Protects()
	header.Terminal = term.IsTerminal(os.Stdin)
	header.Warnings = append(p.Warnings(), header.Warnings...)
	header.Rules = p.Rules()
	header.Credentials = hiddenStores(p, header)
	header.Worktrees = evidence.WorktreeNames(header, p)
	if err := declareUngated(&header, p); err != nil {
		return err
	}
	streams := declareOutputs(&header, r.config.Outputs)
	if r.exposure, err = r.expose(&header); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			r.exposure.end()
		}
	}()
	r.log, err = audit.Create(r.config.RunDir, header)
	if err != nil {
		return err
	}
	r.faulted = make(chan struct{})
	r.transcripts = r.evidence.Follow(r.log)
	r.server, err = fuse.New(fuse.Config{
		Policy:  p,
		Log:     r.log,
		Streams: streams,
		OnEvent: r.onEvent,
		Answer:  r.answer,
		Witness: r.transcripts.Witness,
		OnFault: r.onFault,
	})
	if err != nil {
		r.transcripts.Close()
		r.log.Discard()
		return err
	}
	r.stopServer = sync.OnceValue(r.server.Close)
	return nil
}

func (r *run) onEvent(e audit.Event) {
	r.supervisor.Notice(e)
	if r.config.OnEvent != nil {
		r.config.OnEvent(e)
	}
}

// answer has the transcripts in custody before a hook returns, and so before the agent's next call.
func (r *run) answer(caller *audit.Process, question string) ([]byte, error) {
	r.transcripts.CatchUp()
	return r.supervisor.Answer(caller, question)
}

func (r *run) onFault(err error) {
	close(r.faulted)
	if r.config.OnFault != nil {
		r.config.OnFault(err)
	}
}

// begin is for when the mount is in place. exec is nil if the run starts no commands.
func (r *run) begin(exec func(context.Context, sandbox.Job) (int, error)) error {
	if err := r.evidence.StoreSettings(r.log); err != nil {
		return err
	}
	r.supervisor.Start(r.server, r.log, exec)
	return nil
}

func (r *run) serve(c mountpoint.Connection) error {
	return r.server.Serve(fuse.Connection(c))
}

// Log returns the run's log, to store files with. Close seals it.
func (r *run) Log() *audit.Writer { return r.log }

// Authority returns what decides in the run. A rule that is added to it holds from the next request on.
func (r *run) Authority() *policy.Authority { return r.server.Authority() }

// Judge cross-checks the run, once Close has sealed it.
func (r *run) Judge() (*crosscheck.Findings, error) { return r.evidence.Judge() }

// discard undoes a run that never started.
func (r *run) discard() {
	defer r.exposure.end()
	_ = r.stopServer() // The reason for giving up is already on its way to the user.
	r.transcripts.Close()
	r.log.Discard()
}

// finish follows the supervisor's Close. It stops the server, stores the evidence and, but for a fault, seals the log.
func (r *run) finish(exit *int) (seal string, err error) {
	defer r.exposure.end()
	if fault := r.stopServer(); fault != nil {
		r.transcripts.Stop() // The copies stay, as after a crash.
		_ = r.log.Close()    // It would most likely report the same fault again.
		return "", fmt.Errorf("the guard had to refuse everything, and the log is unsealed: %w", fault)
	}
	r.evidence.StoreEnd(r.log, r.Authority(), r.supervisor.Checks())
	r.transcripts.Close()
	return r.log.Seal(exit)
}
