package doctor

import (
	_ "embed" // the profile
	"errors"
	"io/fs"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/obstacle"
	"github.com/roguard/roguard/internal/lib/shell"
)

// AppArmorProfile gives the namespace tier back to an ordinary user on Ubuntu.
//
//go:embed roguard.apparmor
var AppArmorProfile string

// fix returns what to do about a tier's failure on this machine, or "" if nothing here explains it.
func (m machine) fix(tier audit.Tier, failure error) string {
	cause := obstacle.CauseOf(failure)
	timedOut := errors.Is(failure, errNoAnswer)
	refused := cause == obstacle.NotPermitted || cause == obstacle.FusermountRefused ||
		errors.Is(failure, fs.ErrPermission)
	switch {
	case m.system == "darwin":
		return m.macFUSEFix(cause == obstacle.MacFUSE || timedOut)
	case m.wslVersion() == 1:
		return "WSL 1 has no FUSE. In PowerShell, with the name that `wsl --list` gives:\nwsl --set-version NAME 2"
	case timedOut:
		return "If the machine is busy, give a longer --timeout."
	case cause == obstacle.DeviceForbidden:
		return m.asRoot("chmod 666 /dev/fuse")
	case cause == obstacle.NoDevice && m.isContainer():
		return m.containerFix()
	case cause == obstacle.NoDevice:
		return m.asRoot("modprobe fuse")
	case cause == obstacle.NoFusermount:
		return m.packageFix()
	case cause == obstacle.NoLandlock:
		return m.landlockFix()
	case cause == obstacle.NoNamespace, refused && tier == audit.TierNamespace:
		return m.namespaceFix()
	case refused && m.isContainer():
		return m.containerFix()
	case cause == obstacle.FusermountRefused && m.has("/etc/apparmor.d/fusermount3"):
		return "Let AppArmor's profile for fusermount3 mount roguard:\n" +
			"echo 'mount fstype=fuse.roguard, umount,' | " +
			m.asRoot("tee -a /etc/apparmor.d/local/fusermount3") + "\n" +
			m.asRoot("apparmor_parser -r /etc/apparmor.d/fusermount3")
	}
	return ""
}

// cautions are about projects that are not where the trial's was.
func (m machine) cautions(tier audit.Tier) []string {
	if m.wslVersion() == 2 && !m.isContainer() && tier != audit.TierNamespace {
		return []string{"WSL cannot mount on a Windows drive, such as /mnt/c: " +
			"keep the project in Linux's own filesystem"}
	}
	return nil
}

func (m machine) asRoot(command string) string {
	if m.isRoot {
		return command
	}
	return "sudo " + command
}

func (m machine) macFUSEFix(isToBlame bool) string {
	const approve = "Approve its extension in System Settings > Privacy & Security, and restart."
	switch {
	case !m.has("/Library/Filesystems/macfuse.fs"):
		return "Install macFUSE, and run this again to be asked for approval:\nbrew install --cask macfuse"
	case !isToBlame:
		return ""
	case m.architecture == "arm64":
		return "macFUSE is installed. " + approve + "\n" +
			"If that is not offered: in Recovery, open Startup Security Utility, choose Reduced Security, " +
			"and allow user management of kernel extensions."
	}
	return "macFUSE is installed. " + approve
}

var installers = map[string]string{
	"debian": "apt-get install", "ubuntu": "apt-get install", "fedora": "dnf install", "rhel": "dnf install",
	"arch": "pacman -S", "suse": "zypper install", "alpine": "apk add",
}

func (m machine) packageFix() string {
	for _, distribution := range m.distributions() {
		if installer, known := installers[distribution]; known {
			return m.asRoot(installer + " fuse3")
		}
	}
	return ""
}

func (m machine) landlockFix() string {
	modules := m.read("/sys/kernel/security/lsm")
	switch {
	case m.wslVersion() == 2:
		return "Get a newer kernel. In PowerShell:\nwsl --update"
	case modules != "" && !strings.Contains(modules, "landlock"):
		return "Boot Linux 5.19 or later with this on the kernel's command line:\nlsm=landlock," + modules
	}
	return ""
}

func (m machine) namespaceFix() string {
	switch {
	case m.sysctl("user.max_user_namespaces") == "0":
		return m.sysctlFix("user.max_user_namespaces=15000")
	case m.isContainer() && m.barsMounts():
		return m.containerFix()
	case !m.isRoot && m.sysctl("kernel.unprivileged_userns_clone") == "0":
		return m.sysctlFix("kernel.unprivileged_userns_clone=1")
	case !m.isRoot && m.sysctl("kernel.apparmor_restrict_unprivileged_userns") == "1" &&
		m.appArmorLabel() == "unconfined":
		return m.appArmorFix()
	case m.isContainer():
		return m.containerFix()
	}
	return ""
}

func (m machine) sysctlFix(setting string) string {
	commands := "echo " + setting + " | " + m.asRoot("tee -a /etc/sysctl.d/90-roguard.conf") + "\n" +
		m.asRoot("sysctl "+setting)
	if m.isContainer() {
		return "On the container's host:\n" + commands
	}
	return commands
}

func (m machine) appArmorFix() string {
	if m.isContainer() {
		return m.sysctlFix("kernel.apparmor_restrict_unprivileged_userns=0")
	}
	load := shell.Quote(m.program) + " doctor --apparmor-profile | sudo tee /etc/apparmor.d/roguard\n" +
		"sudo apparmor_parser -r /etc/apparmor.d/roguard"
	if m.program == "/usr/bin/roguard" || m.program == "/usr/local/bin/roguard" {
		return "AppArmor restricts user namespaces. Load roguard's profile:\n" + load
	}
	// A profile for a path that the user can write would lift the restriction for any program.
	return "AppArmor restricts user namespaces. Load roguard's profile, and use the copy that it covers:\n" + load +
		"\nsudo install " + shell.Quote(m.program) + " /usr/local/bin/roguard"
}

func (m machine) containerFix() string {
	flags := "--device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined"
	switch {
	case m.isPod():
		return "Give the container this, which brings /dev/fuse with it:\nsecurityContext: {privileged: true}"
	case m.isRoot:
	case m.has("/.dockerenv"):
		// A user namespace cannot mount a /proc while parts of the old one are covered.
		flags += " --security-opt systempaths=unconfined"
	default:
		flags += " --security-opt unmask=ALL"
	}
	return "Start the container with:\n" + flags
}
