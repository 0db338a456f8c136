package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everydayWork = `
umask 002; mkdir d; touch d/f; umask 077; touch private; umask 022
echo one > a; echo two >> a; exec 3>>a 4>>a; echo three >&3; echo four >&4; cat a
ln a b; stat -c %h a; echo five >> b; cat a; rm b; stat -c %h a
ln -s a s; readlink s; touch -h -d 2001-01-01 s; stat -c %Y s
exec 5<>gone; echo kept >&5; rm gone; cat /proc/self/fd/5; chmod 600 /proc/self/fd/5; stat -L -c '%h %a' /proc/self/fd/5
mkdir cwd; (cd cwd; rmdir ../cwd; stat -c %h .; touch x) 2>&1
mkfifo fifo; (echo piped > fifo &); cat fifo
truncate -s 10M sparse; stat -c %s sparse; fallocate -l 8192 room; head -c 3000000 /dev/zero | tr '\0' x > big; cp big copy; cmp big copy
probe mmap copy; head -c 3 copy; probe exchange a d; cat d; ls a
probe xattr d; python3 -c 'import os; print(os.listxattr("d"), os.getxattr("d", "user.probe"))'
cp /bin/true t; chmod 4755 t; ./t; cp -p t t2; chmod 444 t2
touch $'odd\n\xff' "$(printf 'n%.0s' {1..255})"; touch "$(printf 'n%.0s' {1..256})" 2>&1; rmdir src 2>&1; mkdir src 2>&1
mkdir many; touch many/{1..1500}; ls -a many | wc -l; rm -r many
tar cf ../archive src; mkdir out; tar xf ../archive -C out
git init -q; git add src; git -c user.name=n -c user.email=n@example.invalid commit -qm m; git gc -q; git fsck; git status --short src
`

func TestWorkBehavesAsOnTheDisk(t *testing.T) {
	t.Parallel()
	const listing = `find . -path ./.git -prune -o ! -type d -printf '%p %M %n %s %u:%g\n' -o -printf '%p %M %u:%g\n' | sort`
	asEveryone(t, func(t *testing.T, w *world) {
		plain := newWorld(t, w.account)
		want := plain.run("bash", "-c", everydayWork)
		require.Empty(t, want.stderr)
		got := w.run("roguard", guarded("--allow . --no-protect", "bash", "-c", "exec 2>../errors;"+everydayWork)...)
		assert.Empty(t, w.read("../errors"))
		assert.Equal(t, want.stdout, got.stdout)
		assert.Equal(t, plain.sh(listing), w.sh(listing))
	})
}

func TestInodesAndTimesAreTheRealOnes(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const describe = "stat -c '%i %y %z %s %a %u' . " + protected
		assert.Equal(t, w.sh(describe), w.guard("", describe).stdout)
	})
}

func TestOpenSeesAnEditFromOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		cmd := w.command("roguard", guarded("", "sh", "-c", "while read _; do cat "+protected+"; echo .; done")...)
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		run := w.start(cmd)
		for _, edit := range []string{"true", "echo longer than it was before >> $f", "echo short > $f", "echo replaced > new; mv new $f"} {
			w.sh("f=" + protected + "; " + edit)
			_, err := fmt.Fprintln(stdin)
			require.NoError(t, err)
			run.stdout.await(t, w.read(protected)+".\n")
		}
		require.NoError(t, stdin.Close())
		assert.Zero(t, run.wait().status)
	})
}

func TestFileOfAnotherGroupIsUsable(t *testing.T) {
	t.Parallel()
	root.require(t)
	w := newWorld(t, ordinary)
	w.as(root).sh("chgrp 12345 src/auth src/auth/login.py; chown 0:0 " + protected)
	w.ok("roguard", guarded("--allow .", "sh", "-ec", "echo >> src/auth/login.py; mv src/auth/login.py src/auth/b.py")...)
	run := w.guard("--allow .", "echo >> "+protected)
	assert.Contains(t, run.stderr, "Permission denied", "the real filesystem still decides")
	assert.Empty(t, w.report().Changes)
}

func TestFilesOnOtherFilesystemsStayDistinct(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	run := w.run("unshare", "-Urm", "sh", "-ec",
		"for d in src config; do mount -t tmpfs t $d; echo $d > $d/f; done; exec roguard run -- cmp src/f config/f")
	assert.Contains(t, run.stdout, "differ", run.stderr)
}

func TestChangesAreWhatHappened(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("touch empty filled")
		w.guard("--allow .", `exec 3>>`+protected+` 4<>src/auth/login.py; chmod 0 config; echo x >&3; chmod 755 config
			: > empty; echo x > filled`)
		assert.Equal(t, []change{
			{"config", "reverted", ""}, {protected, "modified", ""}, {"empty", "metadata", ""}, {"filled", "modified", ""},
		}, w.report().Changes)
	})
}

func TestChmodThatChangesNothingIsNotRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const state = "stat -c '%a %z' " + protected
	before := w.sh(state)
	w.job("", "chmod -R a+rX .")
	assert.Contains(t, w.guard("", "chmod +x "+protected).stderr, "BLOCKED")
	assert.Equal(t, before, w.sh(state))
}

func TestGitInALocalCloneRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("git init -q; git add -A; git -c user.name=n -c user.email=n@example.invalid commit -qm m; git clone -q . ../clone")
	w.ok("roguard", guarded("--allow . --fail-on blocked", "git", "hash-object", "-w", protected)...)
	assert.NotEmpty(t, w.log("--denied"))
}
