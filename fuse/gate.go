package fuse

import (
	"errors"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// gate is the only way to open a file or change the tree: decide, save, record, act.
// examine states everything that the request needs, and may complete e.
func (fs *filesystem) gate(req *request, e *audit.Event, examine func(*decider), act func() error) error {
	e.Process = req.caller
	d := req.decider(e)
	examine(&d)
	fs.needNothingMoved(&d, e.Path)
	fs.needNothingMoved(&d, e.To)
	d.needWithinLimits()
	d.describe()
	e.Routine = e.Routine || d.policy.IsUpkeep(e)
	saveAndAct := func() error { return fs.saveAndAct(req, &d, act) }
	if e.Op.Reads() || e.Decision == audit.Deny {
		return fs.recordAndAct(req, &d, act)
	}
	if err := fs.awaitFirstScan(req); err != nil {
		return err
	}
	if d.file != nil {
		return fs.tracker.FollowFile(e, d.file.File, saveAndAct)
	}
	return fs.tracker.Follow(e, d.folder, saveAndAct)
}

// noAct is for a request that has only to be decided and recorded.
func noAct() error { return nil }

// saveAndAct has the journal save what the request would destroy, and refuses it if that cannot be done.
func (fs *filesystem) saveAndAct(req *request, d *decider, act func() error) error {
	var edit *changes.Edit
	if d.file != nil {
		edit = &changes.Edit{File: d.file.File, Offset: d.offset}
	}
	// A file that has been removed is no longer in the tree, but may be the only copy of itself. So the journal
	// must hear of what overwrites it, and also of what is added to it, which is no part of the original.
	writes := d.event.Open != 0 || d.event.Op == audit.OpTruncate
	endangers := d.event.Change || edit != nil && (writes || fs.journal.Endangers(d.file.stat.ID(), d.offset))
	if !endangers || fs.log.Full() || d.event.IsHousekeeping() {
		return fs.recordAndAct(req, d, act)
	}
	change, err := fs.journal.Before(req, d.event, edit)
	if refusal, isRefused := errors.AsType[*changes.Refusal](err); isRefused {
		fs.refuseUnsaved(d, refusal)
		return fs.recordAndAct(req, d, act)
	}
	if err != nil {
		return err // The caller has given up, and nothing has changed.
	}
	outcome := fs.recordAndAct(req, d, act)
	change.End(outcome == nil)
	return outcome
}

// refuseUnsaved also holds under --observe. The first refusal for each reason gets a warning, which ends the output.
func (fs *filesystem) refuseUnsaved(d *decider, refusal *changes.Refusal) {
	d.overrule(refusal.Errno, refusal.Path, refusal.Reason)
	d.event.Routine = false
	if refusal.IsFirst {
		// Recording the event meets the same failure.
		_ = fs.log.Warn("a change to " + fs.log.Name(refusal.Path) + " was refused, because " + refusal.Reason)
	}
}

// recordAndAct records a request that has been decided, and carries it out unless it is denied.
func (fs *filesystem) recordAndAct(req *request, d *decider, act func() error) error {
	e := d.event
	if err := fs.log.Record(e); errors.Is(err, audit.ErrFull) {
		d.overrule(syscall.ENOSPC, e.Path, err.Error())
	} else if err != nil {
		return fs.server.stop(err)
	}
	defer fs.witnessed(req, e)()
	if e.Decision == audit.Deny {
		fs.server.config.OnEvent(fs.log.Named(*e))
		return d.errno()
	}

	outcome := act()
	if e.Change {
		if err := fs.log.Result(e.Seq, outcome); err != nil {
			fs.server.fail(err) // It is too late for this change, whose caller is owed the truth.
		}
	}
	if outcome == nil && e.Change {
		fs.followRepositories(d.policy, e)
		fs.followCheckout(d.policy, e)
		d.policy.NoteChange(e)
		fs.countUnscanned(e)
	}
	if outcome == nil && (d.refused || e.Change) {
		fs.server.config.OnEvent(fs.log.Named(*e))
	}
	return outcome
}

// gateFile is gate for a request about a file's content or metadata, which belong to all of its names.
// offset is the first that the request overwrites or cuts off, or changes.AtEnd.
func (fs *filesystem) gateFile(req *request, e *audit.Event, file *pinnedFile, offset int64, act func() error) error {
	if err := fs.prepareLinks(req, e, req.node, file); err != nil {
		return err
	}
	if !e.Op.Reads() && fs.isBeingCheckedOut(req) {
		e.Purpose = audit.Checkout
	}
	return fs.gate(req, e, func(d *decider) {
		d.file = file
		d.offset = offset
		d.needFile(e, file)
	}, act)
}

// needFile states what e needs of each of a file's names, which findAliases has found, and completes e.
func (d *decider) needFile(e *audit.Event, file *pinnedFile) {
	e.Path = file.path
	e.Folder = file.stat.IsFolder()
	access := policy.Write
	if e.Op.Reads() {
		access = policy.Read
	}
	file.role.describe(e)
	d.needAs(file.role, access, file.path)
	if file.role.isStaged() {
		d.needStagedFile(e, file)
		return
	}
	d.needNoHiddenName(file)
	d.needNoHookInstall()
	others := file.aliases
	for _, name := range others.inside {
		d.need(access, name)
	}
	switch {
	case others.unseen > 0 && others.blind:
		d.refuse(file.path, "undecidable: a hard link may be in a folder that cannot be read")
	case others.unseen > 0 && access == policy.Write:
		d.refuse(file.path, "hard link outside the guarded folder")
	}
	if access == policy.Read {
		return
	}
	d.links = others.count
	e.Aliases = others.inside
	switch {
	case hasTooManyLinks(e, others.count):
		e.Aliases = nil // The refusal would take a line of all their length.
	case file.named:
	case len(others.inside) > 0:
		e.Path = others.inside[0]
		e.Aliases = others.inside[1:]
	case others.unseen == 0 || !others.blind:
		e.Change = false // The file is no longer in the tree.
	}
}

// asCaller runs act so that the caller owns what it creates.
func (fs *filesystem) asCaller(req *request, act func() error) error {
	if !fs.actsForOthers() || req.owner == fs.self {
		return act()
	}
	return realfs.As(int(req.owner.Uid), int(req.owner.Gid), act)
}
