package undo

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

const (
	// block is what the smallest file or folder takes of a disk.
	block = 4 << 10
	// smallFile is the size up to which a file is given up only if undo could not work otherwise.
	smallFile = 1 << 20
)

// A volume is one filesystem's part in a plan.
type volume struct {
	realfs.Disk
	// needs is what the steps will take of it.
	needs int64
	// made are the steps that take away nothing but what the run wrote.
	made []*Step
}

// planRoom has the largest files that the run made go first, if it has filled a disk. Moving
// them to the run's folder makes room only if that is on another disk, and has room itself.
func (p *Plan) planRoom() {
	store, err := realfs.Open(p.run.Folder)
	if err != nil {
		return // Applying the plan says why.
	}
	defer store.Close()
	storeDevice, storeDisk := diskAt(store, ".")
	spare := storeDisk.Free - changes.Reserve(storeDisk, storeDisk.Size)
	for device, v := range p.volumes(storeDevice) {
		slices.SortStableFunc(v.made, func(a, b *Step) int { return cmp.Compare(b.frees(), a.frees()) })
		for _, s := range v.made {
			size := s.frees()
			wanted := v.needs
			if size > smallFile {
				wanted += changes.Reserve(v.Disk, 0)
			}
			s.makesRoom = v.Free < wanted
			if s.makesRoom {
				v.Free += size
			}
			needsCopy := device != storeDevice || s.Action == Reset
			s.Unkept = s.makesRoom && device == storeDevice || needsCopy && size > max(spare, smallFile)
			if needsCopy && !s.Unkept {
				spare -= size
			}
		}
	}
}

// frees returns the size of what the step takes out of the tree.
func (s *Step) frees() int64 {
	if s.Action == Reset {
		return s.now.Size - s.Before.Size
	}
	return s.now.Size
}

func (p *Plan) volumes(storeDevice uint64) map[uint64]*volume {
	volumes := map[uint64]*volume{}
	byFolder := map[string]uint64{}
	for _, s := range acting(p.Steps) {
		folder := p.stayingFolder(path.Dir(s.Path))
		device, known := byFolder[folder]
		if !known {
			var disk realfs.Disk
			device, disk = diskAt(p.tree, folder)
			byFolder[folder] = device
			if volumes[device] == nil && disk.Size > 0 {
				volumes[device] = &volume{Disk: disk, needs: 16 * block}
			}
		}
		v := volumes[device]
		if v == nil {
			continue // The disk does not tell its size.
		}
		v.needs += block
		// What the run's folder has on the same disk can be moved back.
		if s.Action == Restore && s.source == "" && (device != storeDevice || s.Before.Copy == 0) {
			v.needs += s.Before.Size
		}
		if p.removesOnlyRunsData(s) {
			v.made = append(v.made, s)
		}
	}
	return volumes
}

func (p *Plan) removesOnlyRunsData(s *Step) bool {
	// After a crash only its time tells the run's file from a later one.
	isRuns := !p.run.Unfinished || s.now.Modified <= p.run.Written.Add(time.Minute).UnixNano()
	isPlain := s.now.Type == audit.Regular && !s.now.Linked
	wasMovedHere := s.From != nil || s.After.Old && s.After.Inode != s.Before.Inode
	return s.frees() > 0 && isPlain && isRuns && !wasMovedHere && !s.Outside && s.isAsLeft()
}

// diskAt returns a Disk without a size if it cannot tell.
func diskAt(tree *realfs.Tree, name string) (device uint64, disk realfs.Disk) {
	folder, err := tree.Folder(name)
	if err != nil {
		return 0, disk
	}
	defer folder.Close()
	stat, _ := folder.Stat()
	disk, _ = folder.Disk()
	return stat.ID().Device(), disk
}
