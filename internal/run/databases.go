package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
)

// All running copies of a client may share SQLite databases in WAL mode, whose connections map one -shm file.
// No mapping reaches across the gate, so that file is bound past it. It holds only an index: the database and its
// log stay behind the gate. The last connection to close would remove the file, so the run acts as one more.

// databases are held open from before the mounts until after them.
type databases []*os.File

// shareDatabases holds those of the clients that spec expects, and makes their indexes writable.
func (r *run) shareDatabases(spec *sandbox.Spec) (held databases) {
	if runtime.GOOS != "linux" || spec.OutsideWritable {
		return nil
	}
	for _, state := range r.evidence.States() {
		folder, _ := paths.Resolve(state.Folder) // One that cannot be reached is in no root.
		root, _ := r.config.Policy.Holding(folder)
		if state.Databases == "" || root == nil || root.Roots()[0].Scanned {
			continue
		}
		names, _ := fs.Glob(os.DirFS(folder), state.Databases)
		for _, name := range names {
			// A database that cannot be held still works, on one side at a time.
			if file, err := holdDatabase(filepath.Join(folder, name)); err == nil {
				held = append(held, file)
				spec.State = append(spec.State, sandbox.State{Path: file.Name() + "-shm"})
			}
		}
	}
	return held
}

func (d databases) release() {
	for _, file := range d {
		_ = file.Close() // Nothing was written.
	}
}

// A command may have made any of these names in an earlier run.
const plainly = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

var errNotWAL = errors.New("not a database in WAL mode")

func holdDatabase(name string) (*os.File, error) {
	file, err := os.OpenFile(name, plainly, 0)
	if err != nil {
		return nil, err
	}
	err = lockShared(file)
	if err == nil && !paths.IsWALDatabase(file) {
		err = errNotWAL
	}
	if err == nil {
		err = errors.Join(makeSidecar(file, "-wal"), makeSidecar(file, "-shm"))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// lockShared takes the lock that each connection holds. One that is closing has it to itself for a moment.
func lockShared(file *os.File) (err error) {
	const setOFDLock, first, length, tries = 37, 1<<30 + 2, 510, 200
	for range tries {
		lock := syscall.Flock_t{Type: syscall.F_RDLCK, Start: first, Len: length}
		if err = syscall.FcntlFlock(file.Fd(), setOFDLock, &lock); !errors.Is(err, syscall.EAGAIN) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// makeSidecar gives a missing one the database's mode and owner, as SQLite does.
func makeSidecar(database *os.File, suffix string) error {
	var of, stat syscall.Stat_t
	if err := syscall.Fstat(int(database.Fd()), &of); err != nil {
		return err
	}
	file, err := os.OpenFile(database.Name()+suffix, plainly|os.O_CREATE, fs.FileMode(of.Mode).Perm())
	if err != nil {
		return err
	}
	defer file.Close()
	switch err := syscall.Fstat(int(file.Fd()), &stat); {
	case err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFREG || stat.Nlink != 1:
		return errors.Join(err, errNotWAL)
	case stat.Uid != of.Uid && stat.Size == 0:
		return file.Chown(int(of.Uid), int(of.Gid))
	}
	return nil
}
