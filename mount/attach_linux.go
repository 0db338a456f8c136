package mount

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse"
	"github.com/roguard/roguard/internal/paths"
	"github.com/roguard/roguard/internal/proc"
)

// A Mount is a guard that every process sees.
type Mount struct {
	*guard
	watch *mountWatch
}

// Attach mounts the guard over the policy's folder, or on the folder at if that
// is not "". It returns once the mount answers.
func Attach(config Config, at string) (*Mount, error) {
	header, err := mountHeader(config.Policy.Dir(), at)
	if err != nil {
		return nil, err
	}
	g, err := newGuard(config, header)
	if err != nil {
		return nil, err
	}
	m := &Mount{guard: g}
	if err := m.attach(); err != nil {
		g.discard()
		return nil, err
	}
	return m, nil
}

func mountHeader(dir, at string) (audit.Header, error) {
	header := audit.Header{Tier: audit.TierMount, Mountpoint: dir, Limits: []string{
		"only what comes through the mount is guarded, and its owner can remove it",
	}}
	if at != "" {
		resolved, err := resolveMountpoint(at)
		if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
			return header, fmt.Errorf("the mount point %s is not a folder; make it first", at)
		}
		header.Mountpoint = resolved
	}
	switch at = header.Mountpoint; {
	case at == dir:
		header.Warnings = insideWarning(dir)
	case paths.Within(at, dir) || paths.Within(dir, at):
		return header, fmt.Errorf("the mount point %s and %s lie one inside the other; name a separate folder with --at", at, dir)
	default:
		header.Limits = append(header.Limits, dir+" itself stays unguarded")
	}
	if _, mounted := guardAt(at); mounted {
		return header, fmt.Errorf("%s is already guarded; run `roguard unmount` on it first", at)
	}
	return header, nil
}

func insideWarning(dir string) []string {
	holders, err := proc.Inside(dir)
	if err != nil {
		return []string{fmt.Sprintf("cannot tell which processes are already inside %s: %v", dir, err)}
	}
	if len(holders) == 0 {
		return nil
	}
	names := make([]string, len(holders))
	for i, holder := range holders {
		names[i] = fmt.Sprintf("pid %d (%s)", holder.PID, holder.Name)
	}
	return []string{fmt.Sprintf(`already inside the folder, and so not guarded: %s; restart them, or in a shell run cd "$PWD"`, strings.Join(names, ", "))}
}

func (m *Mount) attach() error {
	mountpoint, source := m.log.Header().Mountpoint, sourceOf(m.log.Folder())
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w; mount /proc", err)
	}
	mount := mountWithHelper
	if os.Geteuid() == 0 {
		mount = mountDirectly
	}
	device, err := mount(source, mountpoint)
	if err != nil {
		_ = procfs.Close()
		return err
	}
	if err = m.server.Serve(fuse.Connection{Device: device, Proc: procfs}); err == nil {
		err = answers(mountpoint)
	}
	if err == nil {
		m.watch, err = watchMount(source)
	}
	if err != nil {
		return errors.Join(err, unmount(mountpoint))
	}
	return nil
}

func answers(mountpoint string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(mountpoint, &stat); err != nil {
		return fmt.Errorf("the mount on %s does not answer: %w", mountpoint, err)
	}
	if stat.Type != unix.FUSE_SUPER_MAGIC {
		return fmt.Errorf("the mount on %s was removed as soon as it was made", mountpoint)
	}
	return nil
}

// Done is closed when someone else has removed the mount. Close is still due.
func (m *Mount) Done() <-chan struct{} { return m.watch.gone }

// Close removes the mount, even if it is busy, and seals the log. A process that
// is still inside gets ENOTCONN; it does not fall through to the real tree.
func (m *Mount) Close() (seal string, err error) {
	m.watch.stop()
	// A folder above it may have been renamed since.
	if mountpoint, _ := mountpointOf(sourceOf(m.log.Folder())); mountpoint != "" {
		err = unmount(mountpoint)
	}
	seal, sealErr := m.finish(nil)
	return seal, errors.Join(err, sealErr)
}

// Detach removes the guard that any process has attached on mountpoint, or a dead
// one, and returns its run's folder. The run stays live until its server has
// noticed; audit.Follow waits for that.
func Detach(mountpoint string) (runFolder string, err error) {
	resolved, err := resolveMountpoint(mountpoint)
	runFolder, mounted := guardAt(resolved)
	if err != nil || !mounted {
		return "", fmt.Errorf("roguard is not mounted on %s; `findmnt -t %s` lists where it is", mountpoint, fsType)
	}
	return runFolder, unmount(resolved)
}

// resolveMountpoint does not touch a guard that path names: it may be dead,
// stopped, or another user's.
func resolveMountpoint(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	if _, mounted := guardAt(path); mounted {
		return path, nil
	}
	return filepath.EvalSymlinks(path)
}

const syncTimeout = 5 * time.Second

// writeBack saves what was written through shared mappings, if the server answers.
func writeBack(mountpoint string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if fd, err := unix.Open(mountpoint, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			_, _ = unix.Syncfs(fd), unix.Close(fd)
		}
	}()
	select {
	case <-done:
	case <-time.After(syncTimeout):
	}
}

func unmount(mountpoint string) error {
	writeBack(mountpoint)
	if os.Geteuid() != 0 {
		return fusermount(nil, "-u", "-z", "--", mountpoint)
	}
	if err := unix.Unmount(mountpoint, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
		return fmt.Errorf("cannot unmount %s: %w", mountpoint, err)
	}
	return nil
}
