package run

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/policy"
)

// A Mount is a guard that every process sees.
type Mount struct {
	*run
	attached *mountpoint.Attachment
}

// Attach mounts the guard over the policy's folder, or on the folder at if that
// is not "", and over each further root that has a scan. It returns once the mounts answer.
func Attach(config Config, at string) (*Mount, error) {
	header, points, err := planMounts(config.Policy, at)
	if err != nil {
		return nil, err
	}
	attached, err := mountpoint.Claim(points...)
	if err != nil {
		return nil, err
	}
	// A mount starts no commands, so it has no goal.
	r, err := newRun(config, sandbox.Confinement{}, nil, control.Config{})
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

// planMounts returns the part of the header that describes the tier, and where each of its roots is to be mounted.
// A root without a scan gets no mount: it holds much that other programs must go on writing.
func planMounts(rules *policy.Policy, at string) (header audit.Header, points []string, err error) {
	header = audit.Header{Tier: audit.TierMount, Limits: []string{
		"only what comes through the mount is guarded, and its owner can remove it",
		"nothing else is guarded or recorded, and no credential is hidden there",
	}}
	header.Limits = append(header.Limits, mountpoint.Limits...)
	header.Roots = lists.Without(rules.Roots(), func(root audit.Root) bool { return !root.Scanned })
	header.Mountpoint, err = firstPoint(rules.Dir(), at)
	if err != nil {
		return header, nil, err
	}
	mounts, err := mountpoint.ReadTable()
	if err != nil {
		return header, nil, err
	}
	for i, root := range header.Roots {
		point := root.Path
		if i == 0 {
			point = header.Mountpoint
		}
		points = append(points, point)
		if point == root.Path {
			header.Warnings = append(header.Warnings, insideWarning(point)...)
		} else {
			header.Limits = append(header.Limits, root.Path+" itself stays unguarded")
		}
		aliases, err := mounts.AliasesOfRoot(root.Path)
		if err != nil {
			return header, nil, err
		}
		for _, a := range aliases {
			header.Limits = append(header.Limits, a.Limit())
		}
	}
	return header, points, nil
}

// firstPoint returns where dir is to be mounted.
func firstPoint(dir, at string) (string, error) {
	if at == "" {
		return dir, nil
	}
	point, err := mountpoint.Resolve(at)
	if info, statErr := os.Stat(point); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("the mount point %s is not a folder; make it first", at)
	}
	if point != dir && (paths.Within(point, dir) || paths.Within(dir, point)) {
		return "", fmt.Errorf("the mount point %s and %s lie one inside the other; "+
			"name a separate folder with --at", point, dir)
	}
	return point, nil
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
	const format = `already inside %s, and so not guarded: %s; restart them, or in a shell run cd "$PWD"`
	return []string{fmt.Sprintf(format, dir, strings.Join(names, ", "))}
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
