package mount

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/proc"
)

// A Mount is a guard that every process sees.
type Mount struct {
	*guard
	attached *attachment
	stop     func() error
}

// Attach mounts the guard over the policy's folder, or on the folder at if that
// is not "". It returns once the mount answers.
func Attach(config Config, at string) (*Mount, error) {
	header, err := mountHeader(config.Policy.Dir(), at)
	if err != nil {
		return nil, err
	}
	m := &Mount{}
	if m.attached, err = claim(header.Mountpoint); err != nil {
		return nil, err
	}
	if m.guard, err = newGuard(config, header); err != nil {
		m.attached.release()
		return nil, err
	}
	if err := m.attached.attach(m.guard, 0); err != nil {
		err = errors.Join(err, m.attached.detach())
		m.discard()
		return nil, err
	}
	m.stop = sync.OnceValue(func() error {
		err := m.attached.detach()
		_ = m.stopServer() // finish asks again
		return err
	})
	return m, nil
}

func mountHeader(dir, at string) (audit.Header, error) {
	header := audit.Header{Tier: audit.TierMount, Mountpoint: dir, Limits: []string{
		"only what comes through the mount is guarded, and its owner can remove it",
	}}
	header.Limits = append(header.Limits, mountLimits...)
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
	mounts, err := readMounts()
	if err != nil {
		return header, err
	}
	aliases, err := mounts.aliasesOfTree(dir)
	for _, a := range aliases {
		header.Limits = append(header.Limits, a.limit())
	}
	return header, err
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

// Done is closed when someone else has removed the mount. Close is still due.
func (m *Mount) Done() <-chan struct{} { return m.attached.gone() }

// Close removes the mount, even if it is busy, and seals the log. A process that
// is still inside gets ENOTCONN; it does not fall through to the real tree.
func (m *Mount) Close() (seal string, err error) {
	err = m.stop()
	seal, sealErr := m.finish(nil)
	return seal, errors.Join(err, sealErr)
}

// Stop is Close without the seal, so that more can be stored with the run. Close must follow, and reports any failure.
func (m *Mount) Stop() { _ = m.stop() }

// Detach removes the guard that any process has attached on mountpoint, or a dead
// one, and returns its run's folder. The run stays live until its server has
// noticed; audit.Follow waits for that.
func Detach(mountpoint string) (runFolder string, err error) {
	resolved, err := resolveMountpoint(mountpoint)
	runFolder, mounted := guardAt(resolved)
	if err != nil || !mounted {
		return "", fmt.Errorf("roguard is not mounted on %s; `%s` lists where it is", mountpoint, listMounts)
	}
	return runFolder, unmount(resolved)
}

// ClearDead removes the guard on mountpoint if its server has died, and returns
// its run's folder, or "" if there is no guard. One that is live is an error.
func ClearDead(mountpoint string) (runFolder string, err error) {
	resolved, err := resolveMountpoint(mountpoint)
	runFolder, mounted := guardAt(resolved)
	if err != nil || !mounted {
		return "", nil //nolint:nilerr // whoever uses the path next says what is wrong with it
	}
	// The log first: a stopped server would not answer, and one whose log has failed answers as if dead.
	if run, err := audit.Read(runFolder, nil); err == nil && run.Live || !errors.Is(answers(resolved), unix.ENOTCONN) {
		return "", errTaken(resolved)
	}
	return runFolder, unmount(resolved)
}

// resolveMountpoint does not touch a guard that path names: it may be dead,
// stopped, or another user's.
func resolveMountpoint(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := unix.Getwd() // unlike os.Getwd, it does not look at the folder
		if err != nil {
			return "", err
		}
		path = filepath.Join(here, path)
	}
	path = filepath.Clean(path)
	parent, err := paths.Resolve(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	if _, mounted := guardAt(path); mounted {
		return path, nil
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return paths.Resolve(path)
}
