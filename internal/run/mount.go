package run

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/proc"
)

// A Mount is a guard that every process sees.
type Mount struct {
	*run
	attached *mountpoint.Attachment
}

// Attach mounts the guard over the policy's folder, or on the folder at if that
// is not "". It returns once the mount answers.
func Attach(config Config, at string) (*Mount, error) {
	header, err := mountHeader(config.Policy.Dir(), at)
	if err != nil {
		return nil, err
	}
	if roots := config.Policy.Roots(); len(roots) > 1 {
		return nil, fmt.Errorf("a mount guards one folder, so %s would stay unguarded", roots[1].Path)
	}
	attached, err := mountpoint.Claim(header.Mountpoint)
	if err != nil {
		return nil, err
	}
	// A mount starts no commands, so it has no goal.
	r, err := newRun(config, nil, control.Config{})
	if err == nil {
		err = r.open(header)
	}
	if err != nil {
		attached.Release()
		return nil, err
	}
	err = attached.Attach(r.log.Folder(), r.serve)
	if err == nil {
		err = r.begin(nil)
	}
	if err != nil {
		err = errors.Join(err, attached.Detach())
		r.discard()
		return nil, err
	}
	return &Mount{run: r, attached: attached}, nil
}

func mountHeader(dir, at string) (audit.Header, error) {
	header := audit.Header{Tier: audit.TierMount, Mountpoint: dir, Limits: []string{
		"only what comes through the mount is guarded, and its owner can remove it",
	}}
	header.Limits = append(header.Limits, mountpoint.Limits...)
	if at != "" {
		resolved, err := mountpoint.Resolve(at)
		if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
			return header, fmt.Errorf("the mount point %s is not a folder; make it first", at)
		}
		header.Mountpoint = resolved
	}
	switch at := header.Mountpoint; {
	case at == dir:
		header.Warnings = insideWarning(dir)
	case paths.Within(at, dir) || paths.Within(dir, at):
		return header, fmt.Errorf("the mount point %s and %s lie one inside the other; "+
			"name a separate folder with --at", at, dir)
	default:
		header.Limits = append(header.Limits, dir+" itself stays unguarded")
	}
	mounts, err := mountpoint.ReadTable()
	if err != nil {
		return header, err
	}
	aliases, err := mounts.AliasesOfRoot(dir)
	for _, a := range aliases {
		header.Limits = append(header.Limits, a.Limit())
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
	const format = `already inside the folder, and so not guarded: %s; restart them, or in a shell run cd "$PWD"`
	return []string{fmt.Sprintf(format, strings.Join(names, ", "))}
}

// Done is closed when someone else has removed the mount. Close is still due.
func (m *Mount) Done() <-chan struct{} { return m.attached.Gone() }

// Close removes the mount, even if it is busy, and seals the log. A process that
// is still inside gets ENOTCONN; it does not fall through to the real tree.
func (m *Mount) Close() (seal string, err error) {
	m.supervisor.Close()
	err = m.attached.Detach()
	seal, sealErr := m.finish(nil)
	return seal, errors.Join(err, sealErr)
}
