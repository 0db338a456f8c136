package doctor

import (
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// A machine is what a fix depends on.
type machine struct {
	system, architecture string
	isRoot               bool
	// program is the path of roguard itself.
	program string
	files   fs.FS
}

func thisMachine() machine {
	program, _ := os.Executable() // only a fix names it
	return machine{
		system:       runtime.GOOS,
		architecture: runtime.GOARCH,
		isRoot:       os.Geteuid() == 0,
		program:      program,
		files:        os.DirFS("/"),
	}
}

func (m machine) has(path string) bool {
	_, err := fs.Stat(m.files, path[1:])
	return err == nil
}

// read returns "" for a file that cannot be read.
func (m machine) read(path string) string {
	content, _ := fs.ReadFile(m.files, path[1:])
	return strings.TrimSpace(string(content))
}

// field returns the rest of the first line of a file that starts with prefix.
func (m machine) field(path, prefix string) string {
	for line := range strings.Lines(m.read(path)) {
		if value, found := strings.CutPrefix(line, prefix); found {
			return strings.Trim(value, "\"' \t\n")
		}
	}
	return ""
}

func (m machine) sysctl(name string) string {
	return m.read("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
}

// distributions returns this one, and then those that it is like.
func (m machine) distributions() []string {
	return strings.Fields(m.field("/etc/os-release", "ID=") + " " + m.field("/etc/os-release", "ID_LIKE="))
}

func (m machine) isContainer() bool {
	return m.has("/.dockerenv") || m.has("/run/.containerenv") || m.isPod()
}

func (m machine) isPod() bool { return m.has("/var/run/secrets/kubernetes.io") }

// wslVersion is 0 outside WSL. The kernel of WSL 2 spells the name in lower case.
func (m machine) wslVersion() int {
	switch release := m.sysctl("kernel.osrelease"); {
	case strings.Contains(release, "Microsoft"):
		return 1
	case strings.Contains(release, "microsoft"):
		return 2
	}
	return 0
}

// appArmorLabel is "unconfined" or "" for a process that no profile is attached to.
func (m machine) appArmorLabel() string { return m.read("/proc/self/attr/apparmor/current") }

// barsMounts reports whether no process here, not even root's, may mount.
func (m machine) barsMounts() bool {
	const sysAdmin = 1 << 21
	bound, err := strconv.ParseUint(m.field("/proc/self/status", "CapBnd:"), 16, 64)
	return err == nil && bound&sysAdmin == 0 || strings.HasSuffix(m.appArmorLabel(), "(enforce)")
}
