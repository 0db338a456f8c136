package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These scripts back docs/filesystem.md. A step that ends in "=> A <> B" gives A
// on the disk and B through the mount.
var differencesForEveryone = map[string]string{
	"O_TMPFILE":  `me mkdir d 0755; me open @0 d rdwr|tmpfile 0600 => ok <> ENOTSUP`,
	"ioctl":      `me open @0 f creat 0644; me getflags @0 => ok <> ENOTTY`,
	"whiteout":   `me mknod f file|0644; me rename f g whiteout => ok <> EINVAL`,
	"collapsing": `me open @0 f rdwr|creat 0644; me write @0 x*9000; me fallocate @0 collapse 0 4096 => ok <> ENOTSUP`,
	"a FIFO's times": `me mknod p fifo|0644; me open @0 p rdwr 0; me utimes p omit 7; me write @0 x
		me mtime p => new <> 7.123456789`,
	"a FIFO's other names": `me mknod p fifo|0644; me link p q 0; me open @0 p rdonly 0; me open @1 p wronly 0 => ok
		me open @1 q wronly 0 => ok <> ENXIO; me open @1 ^p wronly 0 => ok <> ENXIO`,
	"a socket's other names": `me bind @0 s; me link s t 0; me connect @1 s => ok
		me connect @1 t => ok <> ECONNREFUSED; me connect @1 ^s => ok <> ECONNREFUSED`,

	"flock":    twoNamesAndBeneath + `me flock @0 => ok; me flock @1 => EAGAIN; me flock @2 => EAGAIN; me flock @3 => EAGAIN`,
	"OFD lock": twoNamesAndBeneath + `me ofdlock @0 => ok; me ofdlock @1 => EAGAIN; me ofdlock @2 => EAGAIN; me ofdlock @3 => EAGAIN`,
	"a folder's lock": `me mkdir d 0755; me open @0 d directory 0; me open @1 d directory 0; me open @2 ^d directory 0
		me flock @0 => ok; me flock @1 => EAGAIN; me flock @2 => EAGAIN <> ok`,
	// An OFD lock stands in for a second process.
	"fcntl lock": twoNamesAndBeneath + `me lock @0 => ok; me ofdlock @1 => EAGAIN; me ofdlock @2 => EAGAIN; me ofdlock @3 => EAGAIN`,
	"lease": `me open @0 f rdwr|creat 0644; me link f g 0; me lease @0 => ok; me open @1 f rdonly 0 => EAGAIN
		me open @2 g rdonly 0 => EAGAIN <> ok; me open @3 ^f rdonly 0 => EAGAIN <> ok`,
	"shared mapping": twoNamesAndBeneath + `me poke @0 0 X; me pread @1 9 0 => "X"; me pread @2 9 0 => "X" <> "a"; me pread @3 9 0 => "X" <> "a"
		me fsync @0; me pread @2 9 0 => "X"; me pread @3 9 0 => "X"`,
}

// twoNamesAndBeneath opens a file twice by one name, then by a hard link, then in the real folder.
const twoNamesAndBeneath = `me open @0 f rdwr|creat 0644; me write @0 a; me link f g 0
	me open @1 f rdwr 0; me open @2 g rdwr 0; me open @3 ^f rdwr 0;`

var differencesForRoot = map[string]string{
	"device nodes":                  `me mknod null char|0666 => ok <> EROFS; me mknod ^zero char|0666; me open @0 zero rdonly 0 => ok <> EACCES`,
	"set-id and capabilities":       `me open @0 f rdwr|creat 04755; me setcap f; me write @0 x; me mode f => 04755 <> 0755`,
	"renaming a link onto its twin": `me mkdir d 0755; me mknod d/f file|0644; me link d/f d/g 0; bob rename d/f d/g 0 => ok <> EACCES`,
	"capabilities and mappings": `me open @0 f rdwr|creat 0755; me write @0 a; me setcap f; me mwrite @0 0 b
		me listxattr f => [security.capability] <> []`,
	"a chown of nothing": `me open @0 f rdwr|creat 04755; bob chown f -1 -1 => EPERM <> ok; me mode f => 04755 <> 0755`,
}

var differencesForUser = map[string]string{
	"beneath a closed folder":     `me mkdir d 0755; me mkdir d/e 0755; me open @0 d/e directory 0; me chmod d 0; me mkdir @0/f 0755 => ok <> EACCES`,
	"moving an unreadable folder": `me mkdir d 0300; me rename d e 0 => ok <> EROFS`,
	"set-id and mappings":         `me open @0 f rdwr|creat 0755; me write @0 a; me chmod f 04755; me mwrite @0 0 b; me mode ^f => 04755 <> 0755`,
}

func TestKnownDifferences(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		m := newTwinMount(t, w.account)
		own := map[string]map[string]string{root.name: differencesForRoot, ordinary.name: differencesForUser}[w.name]
		for _, scripts := range []map[string]string{differencesForEveryone, own} {
			for name, script := range scripts {
				p := m.newTwins()
				for _, line := range stepsIn(script) {
					call, want, hasResult := strings.Cut(line, " => ")
					got, guarded := p.both(call)
					if got != guarded {
						got += " <> " + guarded
					}
					if hasResult {
						assert.Equal(t, want, got, "%s: %s", name, call)
					} else {
						assert.NotRegexp(t, "^E| <> ", got, "%s: %s", name, call)
					}
				}
				p.close()
			}
		}
	})
}

func TestSetIDGrantsNothing(t *testing.T) {
	w := newWorld(t, root)
	w.sh("install -m 4755 /usr/bin/id id")
	w.mountAsDaemon()
	defer w.unmount()
	assert.Equal(t, w.as(ordinary).sh("id -u"), w.as(ordinary).sh("test -u id; ./id -u"))
}

func TestOnlyRootsMountRunsAnUnreadableProgram(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("install -m 111 /bin/true t; ./t")
		w.mountAsDaemon()
		defer w.unmount()
		assert.Equal(t, map[string]int{root.name: 0, ordinary.name: 126}[w.name], w.run("./t").status)
	})
}

func TestUsersMountIgnoresAnACLThatGrants(t *testing.T) {
	root.require(t)
	m := newTwinMount(t, ordinary)
	p := m.newTwins()
	defer p.close()
	// Root cannot enter this mount, so it prepares both real folders.
	for _, s := range []*side{p.disk, p.guard} {
		for _, line := range []string{"mknod ^f file|0600", fmt.Sprintf("setacl ^f access 0660 %d 6", ordinary.credential.Uid)} {
			words := strings.Fields(line)
			require.Equal(t, "ok", stepCalls[words[0]](step{s, words[1:]}))
		}
	}
	onDisk, guarded := p.both("me open @0 f rdonly 0")
	assert.Equal(t, []string{"ok", "EACCES"}, []string{onDisk, guarded})
	p.both("me unlink f") // the clean-up cannot chmod root's files
}
