package changes

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

type originalFolder struct {
	before audit.State
	id     realfs.ID
}

// An original is a file from before the run's changes. It is kept only once its content is in danger.
// Its fields, and the methods that end in Locked, need its lock in Journal.saving, unless no request is under way.
type original struct {
	id realfs.ID
	// before has a state for each name under which it was noted. The first logged are in the log as they are.
	before []audit.State
	logged int
	// copy is its number in the store, or 0. isShared says that the store has the file itself.
	copy     uint64
	isShared bool
	secret   bool
	// isWritten says that a request has set out to write to it, if only at its end.
	isWritten bool
	// hash is set at the end.
	hash string
}

func (f *original) size() int64 { return f.before[0].Size }

func (f *original) setCopy(number uint64) {
	f.copy = number
	f.logged = 0
}

func (f *original) setHash(hash string) {
	f.hash = hash
	f.logged = 0
}

// complete says in s where the content is.
func (f *original) complete(s *audit.State) {
	s.Content = f.hash
	s.Copy = f.copy
	s.Secret = f.secret
}

// describeLocked logs what the log does not have of f. A later record for a path overrides an earlier.
func (j *Journal) describeLocked(f *original) {
	for _, s := range f.before[f.logged:] {
		f.complete(&s)
		_ = j.log.Describe(s)
	}
	f.logged = len(f.before)
}

// makeCopyLocked gives the store a copy that no write to the file can reach.
func (j *Journal) makeCopyLocked(interrupt realfs.Interrupt, f *original, pin realfs.File) error {
	if f.copy != 0 && !f.isShared {
		return nil
	}
	stat, err := pin.Stat()
	if err != nil {
		return err
	}
	number, err := j.store.copy(interrupt, pin, min(f.size(), stat.Size))
	if err != nil {
		return err
	}
	if f.isShared {
		if err := j.store.unshare(f.copy, number, f.id); err != nil {
			j.store.discard(number)
			return err
		}
	} else {
		f.setCopy(number)
	}
	f.isShared = false
	j.update(func() { delete(j.exposed, f.id) })
	return nil
}

// unlink takes a file that stays in the tree out of the store. The log must not promise a copy
// that is gone, so if neither it nor a mark can be written the link stays, for undo to remove.
// It needs no lock: the file has one name, which the caller is keeping other requests from.
func (j *Journal) unlink(f *original) {
	number := f.copy
	f.setCopy(0)
	f.isShared = false
	j.describeLocked(f)
	if j.log.Flush() == nil || markReturned(j.store.run, copyName(number)) == nil {
		_ = j.store.unlink(number, f.id) // A write to a file with a name outside the folder is refused.
	}
}
