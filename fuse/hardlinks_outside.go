package fuse

import (
	"crypto/rand"
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// prepareLinks is findAliases for e, a request about n's file that may change it. pnpm and uv install by hard links
// to their caches, which no change may reach. So a name with links outside first gets a copy, and file then holds that.
func (fs *filesystem) prepareLinks(req *request, e *audit.Event, n *node, file *pinnedFile) error {
	if err := fs.findAliases(req, e, file); err != nil || e.Op.Reads() || !req.maySeparate(e, file) {
		return err
	}
	if err := fs.separate(req, n, file); err != nil {
		return err
	}
	own, err := fs.pin(n)
	if err != nil {
		return err
	}
	file.Close()
	*file = *own
	return nil
}

// maySeparate is false for a request that would be refused in any case, which must change nothing.
func (req *request) maySeparate(e *audit.Event, file *pinnedFile) bool {
	if file.aliases.unseen == 0 || file.aliases.blind || !file.named || !file.stat.IsRegular() {
		return false
	}
	asked := audit.Event{Op: e.Op, Detail: e.Detail, Path: file.path, Process: req.caller}
	if toolchain.IsRoutine(req.policy.Root().Localised(&asked)) {
		return false // Its tool does without, as git does when it cannot touch a pack that a local clone shares.
	}
	dryRun := req.decider(&asked)
	dryRun.needCopyOf(file)
	if e.To != "" {
		dryRun.need(policy.Write, e.To)
	}
	return !dryRun.refused
}

// needCopyOf states that file is to be replaced by a copy, which its other names will no longer hide.
func (d *decider) needCopyOf(file *pinnedFile) {
	d.needAs(file.role, policy.Write, file.path)
	d.needContent(file.path, policy.Content{})
	d.needFile(&audit.Event{Op: audit.OpRead}, file)
}

// separate is logged, saved and undone as any other file is that enters the tree in an old one's place.
func (fs *filesystem) separate(req *request, n *node, file *pinnedFile) error {
	if err := req.lock(n, self, toRename); err != nil {
		return err
	}
	var parent *node
	fs.nodes.with(func() { parent = n.parent })
	at, err := fs.dentryOf(req, parent, path.Base(file.path), toRename)
	if err != nil {
		return err
	}
	defer at.Close()
	if err := req.lockIfLinked(at, &fileInfo{stat: file.stat}); err != nil {
		return err
	}
	t := transfer{stage: fs.stage}
	defer t.close()
	interim := changes.StrayPrefix + rand.Text()[:10]
	e := audit.Event{
		Op: audit.OpRename, Path: join(path.Dir(at.path), interim), To: at.path, Interim: interim,
		Staged: true, Purpose: audit.Temporary, Target: at.path, Replaces: true, Change: true,
	}
	err = fs.gate(req, &e, func(d *decider) { d.needCopyOf(file) }, func() error {
		err := t.copy(copySource{node: n, file: file.File, stat: &file.stat}, at.Folder, interim)
		if err == nil {
			err = fs.links.unlink(&file.stat, func() error { return at.Rename(interim, at.Folder, at.name, 0) })
		}
		if err != nil {
			_ = at.RemoveAll(interim) // If it stays, the log names it.
		}
		return err
	})
	if err != nil {
		return err
	}
	fs.links.unlinked(&file.stat, at.path)
	return t.commit(file.role)
}
