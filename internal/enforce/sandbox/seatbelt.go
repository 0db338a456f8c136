package sandbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file turns a view into a profile for macOS's sandbox. It is built everywhere,
// so that Linux tests it. Of the rules that match, the last decides.

const (
	seatbeltStart = `(version 1)
(allow default)
(deny file-mount file-unmount)
(deny mach-lookup (global-name "com.apple.DiskArbitration.diskarbitrationd"))
(deny signal mach-priv-task-port)
(allow signal mach-priv-task-port (target same-sandbox))
(deny file-ioctl (ioctl-command TIOCSTI))
`
	// The first line has the ways to ask an unconfined program for help. The two
	// fcntl commands change a file through a descriptor that is open only to read.
	seatbeltReadOnly = `(deny lsopen appleevent-send job-creation user-preference-write)
(deny system-fcntl (fcntl-command 80 110))
(deny file-write*)
(allow file-write* (subpath "/dev/fd") ` +
		`(regex #"^/dev/(null|zero|u?random|std(in|out|err)|tty|ttys[0-9]+|ptmx|dtracehelper|autofs_nowait)$"))
`
)

// A profile holds no path. Each is passed beside it as a parameter, so that none can be read as a rule.
type profile struct {
	text       strings.Builder
	parameters []string
}

// add makes a rule for each value, which stands for the %s in it.
func (p *profile) add(rule string, values ...string) {
	for _, value := range values {
		fmt.Fprintf(&p.text, rule+"\n", p.parameter(value))
	}
}

func (p *profile) parameter(value string) string {
	name := "P" + strconv.Itoa(len(p.parameters))
	p.parameters = append(p.parameters, "-D"+name+"="+value)
	return `(param "` + name + `")`
}

// seatbelt returns the arguments of sandbox-exec that come before the command.
func (p *plan) seatbelt() []string {
	v := p.View
	roots := v.outermostFirst()
	rules := &profile{}
	rules.text.WriteString(seatbeltStart)
	if !v.isAllWritable() {
		rules.text.WriteString(seatbeltReadOnly)
		rules.add("(allow file-write* (subpath %s))", v.Writable...)
	}
	rules.add("(deny file-write* (subpath %s))", v.ReadOnly...)
	rules.add("(allow file-write* (subpath %s))", slices.Concat(v.Exempt, roots)...)
	rules.add("(deny file-read-data file-write* (subpath %s))", v.Hidden...)
	rules.add("(deny file-read* file-write* (subpath %s))", v.RunFolders...)
	rules.add("(deny network-outbound (remote unix-socket (subpath %s)))", slices.Concat(v.Sockets, v.RunFolders)...)
	// Rules go by path, so what holds a protected path must not move, nor a socket get another name.
	movable := v.movableAbove(slices.Concat(v.ReadOnly, v.RunFolders, v.Hidden, v.Sockets, roots))
	rules.add("(deny file-write-unlink (literal %s))", append(movable, roots...)...)
	rules.add("(deny file-write* (literal %s))", v.Sockets...)
	if p.Disk != "" {
		disk := rules.parameter(p.Disk)
		rules.add("(deny file-read* file-write* (require-all (subpath %s) (filesystem-name "+disk+")))", roots...)
	}
	return slices.Concat([]string{"-p", rules.text.String()}, rules.parameters, []string{"--"})
}
