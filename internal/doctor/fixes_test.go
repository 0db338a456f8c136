package doctor

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// linux returns an ordinary user's machine with the given files, each as PATH:CONTENT.
func linux(files ...string) machine {
	tree := fstest.MapFS{}
	for _, file := range files {
		path, content, _ := strings.Cut(file, ":")
		tree[path[1:]] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	return machine{system: "linux", program: "/usr/bin/roguard", files: tree}
}

func mac(architecture string, files ...string) machine {
	m := linux(files...)
	m.system, m.architecture = "darwin", architecture
	return m
}

func TestFixSuitsThePlatform(t *testing.T) {
	var (
		noDevice      = &obstacle.Error{Cause: obstacle.NoDevice}
		noHelper      = fmt.Errorf("%w; and more", &obstacle.Error{Cause: obstacle.NoFusermount})
		helperRefused = &obstacle.Error{Cause: obstacle.FusermountRefused}
		noLandlock    = &obstacle.Error{Cause: obstacle.NoLandlock}
		noMacFUSE     = &obstacle.Error{Cause: obstacle.MacFUSE}
		noNamespace   = obstacle.Mount("keep mounts private", syscall.EACCES)
		other         = errors.New("the log does not verify")
	)
	const (
		docker     = "/.dockerenv"
		restricted = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns:1"
		unconfined = "/proc/self/attr/apparmor/current:unconfined"
		wsl2       = "/proc/sys/kernel/osrelease:5.15.90.1-microsoft-standard-WSL2"
		macFUSE    = "/Library/Filesystems/macfuse.fs"
	)
	inHome, asRoot := linux(restricted, unconfined), linux(docker)
	inHome.program, asRoot.isRoot = "/home/a b/roguard", true
	for name, c := range map[string]struct {
		machine
		problem error
		want    string
	}{
		"no module": {linux(), noDevice, "^sudo modprobe fuse$"},
		"Docker, as root": {
			asRoot, noDevice, "\n--device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined$",
		},
		"Docker, as a user": {linux(docker), noNamespace, "systempaths=unconfined$"},
		"Docker on Ubuntu, without the right to mount": {
			linux(docker, restricted, unconfined, "/proc/self/status:CapBnd:\t00000000a80425fb"),
			noNamespace, "--cap-add SYS_ADMIN",
		},
		"Docker on Ubuntu, with it": {
			linux(docker, restricted, unconfined, "/proc/self/status:CapBnd:\t00000000a82425fb"),
			noNamespace, "(?s)host.*restrict_unprivileged_userns=0$",
		},
		"Podman":     {linux("/run/.containerenv"), noNamespace, "unmask=ALL$"},
		"Kubernetes": {linux("/var/run/secrets/kubernetes.io"), noDevice, "privileged: true"},
		"Rocky": {
			linux("/etc/os-release:VERSION_ID=9\nID=\"rocky\"\nID_LIKE=\"rhel centos\""), noHelper,
			"^sudo dnf install fuse3$",
		},
		"an unknown distribution": {linux("/etc/os-release:ID=other"), noHelper, "^$"},
		"Ubuntu": {
			linux(restricted, unconfined), noNamespace,
			"--apparmor-profile . sudo tee /etc/apparmor.d/roguard\nsudo apparmor_parser -r /etc/apparmor.d/roguard$",
		},
		"Ubuntu, from the home": {
			inHome, noNamespace, "\nsudo install '/home/a b/roguard' /usr/local/bin/roguard$",
		},
		"Ubuntu, with the profile": {
			linux(restricted, "/proc/self/attr/apparmor/current:roguard (unconfined)"), noNamespace, "^$",
		},
		"Ubuntu, with another fault": {linux(restricted, unconfined), other, "^$"},
		"Ubuntu's confined helper":   {linux("/etc/apparmor.d/fusermount3"), helperRefused, "local/fusermount3"},
		"Debian's switch": {
			linux("/proc/sys/kernel/unprivileged_userns_clone:0"), noNamespace,
			"sudo sysctl kernel.unprivileged_userns_clone=1$",
		},
		"Landlock not enabled": {
			linux("/sys/kernel/security/lsm:yama,apparmor"), noLandlock, "\nlsm=landlock,yama,apparmor$",
		},
		"WSL 1": {
			linux("/proc/sys/kernel/osrelease:4.4.0-19041-Microsoft"), noDevice, "wsl --set-version",
		},
		"WSL 2":                    {linux(wsl2), noLandlock, "wsl --update$"},
		"a Mac without macFUSE":    {mac("arm64"), noMacFUSE, "brew install --cask macfuse$"},
		"Apple silicon":            {mac("arm64", macFUSE), errNoAnswer, "(?s)Approve.*Reduced Security"},
		"an Intel Mac":             {mac("amd64", macFUSE), noMacFUSE, "Approve.*restart.$"},
		"a Mac with another fault": {mac("arm64", macFUSE), other, "^$"},
	} {
		tier := audit.TierShared
		if errors.Is(c.problem, noNamespace) {
			tier = audit.TierNamespace
		}
		assert.Regexp(t, c.want, c.fix(tier, c.problem), name)
	}
}
