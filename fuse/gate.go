package fuse

import (
	"errors"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/tempname"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// gate is the only way to open a file or change the tree: decide, save, record, act.
// examine states everything that the request needs, and may complete e.
func (fs *filesystem) gate(e *audit.Event, examine func(*ruling), act func() error) error {
	r := ruling{policy: fs.rules.Now(), event: e}
	examine(&r)
	r.describe(e)
	switch {
	case e.Op.Reads() || e.Decision == audit.Deny:
		return fs.pass(e, &r, act)
	case r.file != nil:
		return fs.ledger.FollowFile(e, r.file.File, func() error { return fs.passSaving(e, &r, act) })
	}
	return fs.ledger.Follow(e, func() error { return fs.passSaving(e, &r, act) })
}

// passSaving has the journal save what the request would destroy, and refuses it if that cannot be done.
func (fs *filesystem) passSaving(e *audit.Event, r *ruling, act func() error) error {
	var edit *changes.Edit
	if r.file != nil {
		edit = &changes.Edit{File: r.file.File, Offset: r.offset}
	}
	// A file that has been removed is no longer in the tree, but may be the only copy of itself.
	endangers := e.Change || edit != nil && fs.journal.Endangers(r.file.stat.ID(), r.offset)
	if !endangers || fs.log.Full() {
		return fs.pass(e, r, act)
	}
	change, refusal := fs.journal.Before(e, edit)
	if refusal != nil {
		fs.refuseUnsaved(e, r, refusal)
		return fs.pass(e, r, act)
	}
	outcome := fs.pass(e, r, act)
	change.End(outcome == nil)
	return outcome
}

// pass records a request that has been decided, and carries it out unless it is denied.
func (fs *filesystem) pass(e *audit.Event, r *ruling, act func() error) error {
	if err := fs.log.Record(e); errors.Is(err, audit.ErrFull) {
		r.refused, r.answer = true, syscall.ENOSPC
		e.Decision, e.Rule, e.Reason, e.Refused = audit.Deny, policy.Rule{}, err.Error(), ""
	} else if err != nil {
		return fs.server.stop(err)
	}
	if e.Decision == audit.Deny {
		fs.server.config.OnEvent(fs.log.Named(*e))
		return r.errno(e)
	}

	outcome := act()
	if e.Change {
		if err := fs.log.Result(e.Seq, outcome); err != nil {
			_ = fs.server.stop(err) // too late for this change, whose caller is owed the truth
		}
	}
	if outcome == nil && e.Change {
		fs.followRepositories(e)
	}
	if outcome == nil && (r.refused || e.Change) {
		fs.server.config.OnEvent(fs.log.Named(*e))
	}
	return outcome
}

// A ruling gathers the decisions for one request. The first refusal settles it.
type ruling struct {
	policy  *policy.Policy
	event   *audit.Event
	refused bool
	// rule is the one that refused name, or else the first that allowed. reason stands in where no rule decided.
	rule         policy.Rule
	reason, name string
	// isExplained says that one of the two has been set.
	isExplained bool
	file        *object       // if the request is about one, rather than about names
	offset      int64         // the first of file that it overwrites, or changes.AtEnd
	answer      syscall.Errno // if not the usual one
	// binds says that a refusal holds even if the rules are only observed.
	binds bool
}

// describe puts the decision into e.
func (r *ruling) describe(e *audit.Event) {
	e.Decision, e.Rule, e.Reason = audit.Allow, r.rule, r.reason
	if r.refused {
		e.Decision = audit.Deny
		if r.policy.Observe() && !r.binds {
			e.Decision = audit.WouldDeny
		}
		if r.name != e.Path {
			e.Refused = r.name
		}
	}
	if r.refused || e.Change {
		e.Routine = toolchain.IsRoutine(e)
	}
}

func (r *ruling) errno(refused *audit.Event) syscall.Errno {
	switch {
	case r.answer != 0:
		return r.answer
	case refused.Op.Reads():
		return syscall.EACCES
	}
	return syscall.EROFS
}

// needAs is need for a name that may have a role. A draft's refusal is its target's.
func (r *ruling) needAs(as *role, access policy.Access, path string) {
	if as.isStaged() {
		r.allow(stagedRule)
		return
	}
	if as != nil && as.draft && as.target != "" && access != policy.Read && !r.policy.Decide(access, path).Allowed {
		r.need(policy.Write, as.target)
	}
	r.need(access, path)
}

func (r *ruling) need(access policy.Access, path string) {
	if r.refused {
		return
	}
	if decision := r.decide(access, path); !decision.Allowed {
		r.refuseBy(path, decision.Rule)
	} else if !r.isExplained {
		r.rule, r.isExplained = decision.Rule, true
	}
}

// allow is for what needs no rule.
func (r *ruling) allow(reason string) {
	if !r.isExplained {
		r.reason, r.isExplained = reason, true
	}
}

func (r *ruling) refuseBy(path string, rule policy.Rule) {
	if !r.refused {
		r.refuse(path, "")
		r.rule = rule
	}
}

// refuse is for what no rule can allow, and for what cannot be decided.
func (r *ruling) refuse(path, reason string) { r.refuseWith(0, path, reason) }

func (r *ruling) refuseWith(answer syscall.Errno, path, reason string) {
	if !r.refused {
		r.refused, r.name, r.answer = true, path, answer
		r.rule, r.reason, r.isExplained = policy.Rule{}, reason, true
	}
}

// accessToName returns what it takes to make, move or remove a name of this type.
func accessToName(fileType uint32) policy.Access {
	switch fileType {
	case syscall.S_IFDIR:
		return policy.Folder
	case syscall.S_IFLNK:
		return policy.Symlink
	}
	return policy.Write
}

// gateFile is gate for a request about a file's content or metadata, which
// belong to all of its names. The request overwrites nothing.
func (fs *filesystem) gateFile(e *audit.Event, file *object, act func() error) error {
	return fs.gateWrite(e, file, changes.AtEnd, act)
}

// gateWrite is gateFile for a request that overwrites or cuts off the content from offset on.
func (fs *filesystem) gateWrite(e *audit.Event, file *object, offset int64, act func() error) error {
	return fs.gate(e, func(r *ruling) {
		r.file, r.offset = file, offset
		fs.examineFile(r, e, file)
	}, act)
}

func (fs *filesystem) examineFile(r *ruling, e *audit.Event, file *object) {
	e.Path, e.Folder = file.path, file.stat.IsFolder()
	access := policy.Write
	if e.Op.Reads() {
		access = policy.Read
	}
	file.role.describe(e)
	r.needAs(file.role, access, file.path)
	if file.role.isStaged() {
		if e.Change = false; file.role.isPlaceholder() && seeksContent(e) {
			r.need(policy.Write, file.path)
		}
		return
	}

	var others otherNames
	if file.hasOtherNames() && (access == policy.Write || fs.rules.Now().DeniesReads()) {
		others = fs.links.otherNames(fs.tree, file)
	}
	for _, name := range others.inside {
		r.need(access, name)
	}
	switch {
	case others.unseen > 0 && others.blind:
		r.refuse(file.path, "undecidable: a hard link may be in a folder that cannot be read")
	case others.unseen > 0 && access == policy.Write:
		r.refuse(file.path, "hard link outside the guarded folder")
	}
	if access == policy.Read {
		return
	}
	e.Aliases = others.inside
	switch {
	case file.named:
	case len(others.inside) > 0:
		e.Path, e.Aliases = others.inside[0], others.inside[1:]
	case others.unseen == 0 || !others.blind:
		e.Change = false // the file is no longer in the tree
	}
}

// seeksContent is true of what a sandbox never does to its mount points.
func seeksContent(e *audit.Event) bool {
	if e.Op == audit.OpWrite {
		return e.Open != 0 || !tempname.IsPlaceholder(tempname.Creation{Path: e.Path, By: e.Process})
	}
	return e.Op == audit.OpTruncate && e.Detail != audit.DetailTimes
}

// asCaller runs act so that the caller owns what it creates.
func (fs *filesystem) asCaller(req request, act func() error) error {
	if !fs.actsForOthers() || req.owner == fs.self {
		return act()
	}
	return realfs.As(int(req.owner.Uid), int(req.owner.Gid), act)
}
