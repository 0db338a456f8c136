package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These scripts run on twins, which must agree after every step. Those for
// everyone run on root's mount and on an ordinary user's.
var casesForEveryone = map[string]string{
	"long names": `me mkdir n*255 0755 => ok; me mkdir n*256 0755 => ENAMETOOLONG; me rename n*255 n*256 0 => ENAMETOOLONG
		me symlink s x*4095 => ok; me readlink s; me symlink t x*4096 => ENAMETOOLONG`,
	"deep paths": `me mkdir d 0755; me descend @0 d => ok; me open @1 @0/f rdwr|creat 0644 => ok; me write @1 deep => 4
		me link @0/f g 0 => ok; me setxattr g user.a v 0 => ok; me rename d e 0 => ok; me list @0 => [f]; me unlink @0/f => ok`,
	"appending": `me open @0 f wronly|creat|append 0644; me open @1 f rdwr|append 0; me write @0 a; me write @1 b
		me pwrite @0 c 0; me pread @1 9 0 => "abc"`,
	"sparse files": `me open @0 f rdwr|creat 0644; me pwrite @0 x 0x100000; me ftruncate @0 0x200000; me fsync @0; me blocks f
		me seek @0 0 data => 1048576; me seek @0 0x100000 hole; me fallocate @0 punch|keep 0 0x200000 => ok; me blocks f => 0
		me seek @0 0 data => ENXIO; me ftruncate @0 -1 => EINVAL`,
	"open, then unlinked": `me open @0 f rdwr|creat 0644; me unlink f; me write @0 kept => 4; me chmod @0 0600 => ok
		me setxattr @0 user.a v 0 => ok; me open @1 @0 rdonly 0 => ok; me read @1 9 => "kept"; me link @0 g follow => ENOENT`,
	"a default ACL overrides the umask": `me mkdir d 0777; me setacl d default 0775 1001 7; me umask 077
		me open @0 d/f creat 0666; me mode d/f => 0664; me mkdir d/d 0777; me mode d/d => 0775
		me mknod d/p fifo|0666; me mode d/p => 0664; me mknod f file|0666; me mode f => 0600`,
	"removed, but in use without being open": `me mknod f file|0644; me mknod g file|0600; me open @0 f path 0; me rename g f 0
		me open @1 @0 rdonly 0 => ok; me mode @1 => 0644
		me mkdir d 0755; me open @2 d directory 0; me rmdir d; me chmod @2 0700 => ok; me mkdir @2/e 0755 => ENOENT`,
	"open by a name that is gone, and linked": `me open @0 f rdwr|creat 0644; me link f g 0; me unlink f; me write @0 abc
		me chmod @0 0600; me mode g => 0600; me chmod g 0640; me mode @0 => 0640; me unlink g`,
	"open, then unwritable": `me open @0 f rdwr|creat 0; me write @0 abc => 3; me ftruncate @0 1 => ok; me pread @0 9 0 => "a"`,
	"sockets":               `me bind @0 s => ok; me rename s t 0; me connect @1 t => ok; me write @1 hi => 2; me read @0 9 => "hi"`,
	"mappings":              `me open @0 f rdwr|creat 0644; me write @0 abc; me mwrite @0 1 X => ok; me pwrite @0 Y 2; me mread @0 0 => "aXY"`,
}

// These run on root's mount. Alice is user 1001, and also in group 2000.
var casesForOthers = map[string]string{
	"writing drops set-id": `me open @0 f rdwr|creat 06777; me write @0 x; me mode f => 06777; alice write @0 x; me mode f => 0777
		me chmod f 06777; alice truncate f 0; me mode f => 0777; me chmod f 06777; alice open @1 f wronly|trunc 0; me mode f => 0777
		me chmod f 06777; alice fallocate @0 0 0 9; me mode f => 0777`,
	"only outsiders drop a set-gid bit that is not executable": `me open @0 f rdwr|creat 0666; me chown f 0 2000; me chmod f 02666
		alice write @0 x; alice truncate f 0; me mode f => 02666; bob write @0 x; me mode f => 0666
		me chmod f 02666; bob truncate f 0; me mode f => 0666; me chmod f 02666; bob open @1 f wronly|trunc 0; me mode f => 0666`,
	"a stranger's chown strips nothing": `me mknod f file|04755; bob chown f -1 -1 => EPERM; me mode f => 04755`,
	"an outsider's ACL drops set-gid": `alice mknod f file|0755; me chown f -1 2000; me chmod f 02755; alice setacl f access 0755 0 7
		me mode f => 02755; me chown f -1 1002; me chmod f 02755; alice setacl f access 0755 0 7; me mode f => 0755
		alice mkdir d 0755; me chown d -1 1002; me chmod d 02755; alice setacl d access 0755 0 7; me mode d => 0755`,
	"only root lists trusted attributes": `me mknod f file|0644; me setxattr f trusted.a v 0; me setxattr f user.a v 0
		me listxattr f => [trusted.a user.a]; bob listxattr f => [user.a]`,
	"writing drops capabilities": `me open @0 f rdwr|creat 0777; me setcap f => ok; alice write @0 x; me listxattr f => []
		me setcap f; me truncate f 0; me listxattr f => []; me setcap f; me chown f 1001 -1; me listxattr f => []`,
	"a set-gid folder": `me mkdir d 0777; me chown d 0 2000; me chmod d 02777; bob mkdir d/d 0755; me mode d/d => 02755
		alice mknod d/a file|02755; me mode d/a => 02755; bob mknod d/b file|02755; me mode d/b => 0755
		bob chmod d/b 02755; me mode d/b => 0755`,
	"an ACL grants and refuses": `me mknod f file|0600; me setacl f access 0664 1001 6; alice open @0 f rdwr 0 => ok
		bob open @0 f rdwr 0 => EACCES; me setacl f access 0664 1001 0; alice open @0 f rdonly 0 => EACCES`,
}

func TestCasesMatchTheDisk(t *testing.T) {
	run := func(t *testing.T, a account, cases map[string]string) {
		m := newTwinMount(t, a)
		for name, script := range cases {
			assert.NoError(t, m.replay(stepsIn(script)), name)
		}
	}
	t.Run("root", func(t *testing.T) { run(t, root, casesForEveryone) })
	t.Run("user", func(t *testing.T) { run(t, ordinary, casesForEveryone) })
	t.Run("others", func(t *testing.T) { run(t, root, casesForOthers) })
}

// expandScript returns a script for each way to choose among the words that commas separate.
func expandScript(script string) []string {
	words := strings.Split(script, " ")
	for i, word := range words {
		if choices := strings.Split(word, ","); len(choices) > 1 {
			var scripts []string
			for _, words[i] = range choices {
				scripts = append(scripts, expandScript(strings.Join(words, " "))...)
			}
			return scripts
		}
	}
	return []string{script}
}

// Random steps seldom meet these combinations of type, owner and mode, so all are tried.
func TestCombinationsMatchTheDisk(t *testing.T) {
	makers := []string{"mknod X file|0666", "mkdir X 0777", "mknod X fifo|0666", "mknod X socket|0666", "symlink X nowhere"}
	// A and B stand for making a name of each type.
	for name, template := range map[string]string{
		"chown":            "alice A a ; me chmod a 06555,06644 ; me,alice,bob lchown a -1,1001,1002 -1,2000",
		"chmod":            "alice A a ; me lchown a -1 2000,1002 ; me,alice,bob chmod a 07755",
		"utimes":           "alice A a ; me chmod a 0644,0666 ; alice,bob utimes a now,omit,7 now,5000000000",
		"rename":           "alice A a ; alice B b ; alice rename a b 0,noreplace,exchange",
		"sticky, leaving":  "me mkdir d 01777 ; me chown d 0,1001 0 ; alice,bob A d/a ; alice rename d/a a 0 ; alice unlink d/a ; alice rmdir d/a",
		"sticky, entering": "me mkdir d 01777 ; alice A a ; alice,bob B d/b ; alice rename a d/b 0",
		"links":            "alice A a ; me,alice,bob link a b 0 ; alice chmod b 0201 ; me lchown a 1002 1002 ; me rename a b 0 ; me unlink a ; me unlink b",
		"parents":          "alice mkdir d 0777 ; alice A d/a ; alice chmod d 0555,0666,0333 ; alice A d/b ; alice rename d/a a 0 ; alice list d ; alice rmdir d",
		"in the way":       "me A a ; me B a ; me B a/b ; me rename a a/b 0 ; me truncate a 1 ; me open @0 a wronly|creat|nofollow 0 ; me rmdir a",
		"open":             "alice open @0 a creat 0600,0060,0006,0477,0747,0774,0277 ; me chown a -1 1001,1002 ; alice,bob open @0 a rdonly,wronly,rdonly|trunc 0",
	} {
		t.Run(name, func(t *testing.T) {
			m := newTwinMount(t, root)
			for _, script := range expandScript(template) {
				for _, a := range makers[:1+(len(makers)-1)*min(strings.Count(script, " A "), 1)] {
					for _, b := range makers[:1+(len(makers)-1)*min(strings.Count(script, " B "), 1)] {
						steps := stepsIn(script)
						for i, line := range steps {
							words := strings.Fields(line)
							if maker, ok := map[string]string{"A": a, "B": b}[words[1]]; ok {
								steps[i] = words[0] + " " + strings.Replace(maker, "X", words[2], 1)
							}
						}
						require.NoError(t, m.replay(steps), strings.Join(steps, "; "))
					}
				}
			}
		})
	}
}
