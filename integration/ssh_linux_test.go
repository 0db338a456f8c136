package integration

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An sshMachine is a world as ssh finds it. ssh ignores HOME, so the list of accounts is the world's own too.
type sshMachine struct{ *world }

func newSSHMachine(t *testing.T) sshMachine {
	t.Helper()
	root.require(t)
	w := newFarWorld(t, ordinary)
	w.as(root).outside().sh(`mkdir -p etc/ssh_config.d vendor
		awk -F: -v OFS=: '$1 == "daemon" { $6 = ENVIRON["HOME"]; $7 = "/bin/sh" } 1' /etc/passwd > passwd
		echo 'Include ssh_config.d/*.conf # and no more' > etc/ssh_config
		echo "include \"$PWD/vendor/deeper settings\"" > vendor/linked
		ln -s "$PWD/vendor/linked" etc/ssh_config.d/20-vendor.conf
		echo 'HostName 127.0.0.1' > 'vendor/deeper settings'
		echo 'StrictHostKeyChecking accept-new' > vendor/users-config`)
	w.outside().sh(`mkdir -m 700 ~/.ssh; ln -s "$PWD/vendor/users-config" ~/.ssh/config
		for key in host-key ~/.ssh/id_ed25519; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		printf '%s\n' "HostKey $PWD/host-key" "AuthorizedKeysFile $HOME/.ssh/id_ed25519.pub" 'StrictModes no' > sshd_config`)
	return sshMachine{w}
}

// command runs argv as the ordinary user, in a mount namespace of its own.
func (m sshMachine) command(argv ...string) *exec.Cmd {
	const enter = `mount --bind "$0/passwd" /etc/passwd; mount --bind "$0/etc" /etc/ssh
		exec setpriv --reuid daemon --regid daemon --clear-groups "$@"`
	return m.as(root).command("unshare", append([]string{"-m", "sh", "-ec", enter, m.base}, argv...)...)
}

// serve answers each connection to a port on the loopback with an sshd, and returns the port.
func (m sshMachine) serve() int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(m.tb, err)
	done := make(chan struct{})
	m.tb.Cleanup(func() { _, _ = listener.Close(), <-done })
	go func() {
		defer close(done)
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			socket, _ := conn.File()
			sshd := m.command("/usr/sbin/sshd", "-iqf", m.base+"/sshd_config")
			sshd.Stdin, sshd.Stdout = socket, socket
			// The client's result says it all.
			_, _, _ = sshd.Run(), socket.Close(), conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestGitOverSSHWithTheAgentsSocket(t *testing.T) {
	t.Parallel()
	m := newSSHMachine(t)
	port := m.serve()
	m.sh(commitAll + fmt.Sprintf("git init -q --bare ../remote; git remote add origin ssh://forge:%d%s/remote", port, m.base))
	socket := m.base + "/home/.ssh/agent/s"
	m.sh("mkdir ~/.ssh/agent")
	agent := m.start(m.command("ssh-agent", "-Da", socket))
	defer func() { _, _ = agent.Process.Kill(), agent.Wait() }()
	agent.stdout.await(t, "Agent pid")
	withAgent := func(argv ...string) result {
		return m.start(m.command(append([]string{"env", "SSH_AUTH_SOCK=" + socket}, argv...)...)).wait()
	}
	require.Zero(t, withAgent("ssh-add").status)
	push := func(flags, branch string) result {
		return withAgent(append([]string{"roguard"}, guarded("--preset git "+flags, "git", "push", "-q", "origin", "HEAD:refs/heads/"+branch)...)...)
	}
	assert.Contains(t, withAgent("unshare", "-Uc", "ssh", "-G", "forge").stderr, "Bad owner or permissions", "the obstacle must be there")

	assert.Contains(t, push("", "refused").stderr, "Permission denied (publickey", "neither the key nor the agent is in reach")
	assert.Equal(t, "blocked", m.report().Verdict)

	run := push("--allow-outside "+socket, "new-host")
	assert.Zero(t, run.status, run.stderr)
	assert.Equal(t, "clean", m.report().Verdict, run.stderr)
	assert.NoFileExists(t, m.base+"/home/.ssh/known_hosts")

	require.Zero(t, withAgent("git", "ls-remote").status)
	for branch, flags := range map[string]string{"rw": "--outside rw", "shared": "--tier shared"} {
		run = push(flags+" --allow-outside "+socket, branch)
		assert.Zero(t, run.status, run.stderr)
	}
	control := m.base + "/home/.ssh/master"
	master := m.start(m.command("ssh", "-vMNS", control, "-p", fmt.Sprint(port), "forge"))
	master.stderr.await(t, "Entering interactive session")
	m.sh("git config core.sshCommand 'ssh -S " + control + "'")
	run = push("--allow-outside "+control, "master")
	assert.Zero(t, run.status, "it needs neither the key nor the agent: %s", run.stderr)
	_, _ = master.Process.Kill(), master.Wait()
	m.sh("git config --unset core.sshCommand")

	run = withAgent(append([]string{"roguard"}, guarded("--preset git --allow-outside "+socket,
		"sh", "-c", "git push origin HEAD:refs/heads/known-host 2>&1 | tail; git status -s")...)...)
	assert.Equal(t, "clean", m.report().Verdict, run.stderr)
	assert.Equal(t, "known-host\nmaster\nnew-host\nrw\nshared\n", m.sh("git -C ../remote branch --format '%(refname:short)'"))
}

func TestSignedCommitWithTheAgentsSocketInHome(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	defer w.run("gpgconf", "--kill", "gpg-agent")
	w.sh(commitAll + `gpg -q --batch --passphrase '' --quick-gen-key made-up ed25519; gpg -q --check-trustdb`)
	socket := strings.TrimSpace(w.sh("gpgconf --list-dirs agent-socket"))
	const sign = "git commit -q -Smade-up --allow-empty -m signed; git verify-commit HEAD"
	assert.NotZero(t, w.guard("--preset git", sign).status)
	run := w.guard("--preset git --allow-outside "+socket, sign)
	assert.Zero(t, run.status, run.stderr)
	assert.Equal(t, "clean", w.report().Verdict, run.stderr)

	w.sh("echo lock-never > ~/.gnupg/gpg.conf")
	run = w.guard("--tier shared --preset git --allow-outside "+socket, sign)
	assert.Zero(t, run.status, run.stderr)
}

func TestAnAccountsOwnHomeIsHiddenOrNamed(t *testing.T) {
	t.Parallel()
	m := newSSHMachine(t)
	m.as(root).sh("mkdir ../other")
	const enter = `mount --bind ../passwd /etc/passwd; key=$HOME/.ssh/id_ed25519; export HOME=${PWD%/*}/other; `
	try := func(start string) result {
		return m.as(root).run("unshare", "-m", "sh", "-ec", enter+start+` -- wc -l "$key"`)
	}
	require.Zero(t, try("roguard run").status, "the route must work for an account that is not in play")
	assert.Contains(t, try("roguard run --user daemon").stderr, "id_ed25519: Permission denied")
	assert.Contains(t, try("SUDO_UID=$(id -u daemon) roguard run").stderr, "id_ed25519: Permission denied")

	m.sh("mkdir ../elsewhere")
	report := m.start(m.command("env", "HOME="+m.base+"/elsewhere", "sh", "-c", "roguard run -- true; roguard report")).wait()
	assert.Contains(t, report.stdout, m.base+"/home is a home folder too, but is not HOME")
}
