package integration

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed of the property tests")
	seedCount  = flag.Uint64("seeds", 3, "how many seeds they try")
	replayFile = flag.String("steps", "", "a file of steps that it replays instead")
)

const stepsPerSeed = 300

func TestRandomStepsMatchTheDisk(t *testing.T) {
	detectRaces(t)
	for _, c := range []struct {
		name    string
		mounter account
		actors  []string
	}{
		{"root", root, []string{"me"}},
		{"others", root, []string{"me", "alice", "alice", "bob"}},
		{"user", ordinary, []string{"me"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if *replayFile != "" {
				script, err := os.ReadFile(*replayFile)
				require.NoError(t, err)
				require.NoError(t, newTwinMount(t, c.mounter).replay(stepsIn(string(script))))
				return
			}
			for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					m := newTwinMount(t, c.mounter)
					if steps, err := m.improvise(seed, c.actors); err != nil {
						steps, err = m.shrink(steps, err)
						t.Fatalf("%v\nReplay with -run 'RandomSteps/%s' and -seed %d -seeds 1, or -steps and a file of:\n%s",
							err, c.name, seed, strings.Join(steps, "\n"))
					}
				})
			}
		})
	}
}

// improvise applies random steps to fresh twins, up to their first difference.
func (m *twinMount) improvise(seed uint64, actors []string) (steps []string, err error) {
	p := m.newTwins()
	defer p.close()
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 0)), twins: p, asRoot: len(m.actors) > 1, seeksHoles: seed%2 == 0, setsCapabilities: seed%3 == 0}
	succeeded := 0
	for range stepsPerSeed {
		steps = append(steps, d.of(actors...)+" "+d.call())
		result, err := p.compare(steps[len(steps)-1])
		if err != nil {
			return steps, err
		}
		if !strings.HasPrefix(result, "E") {
			succeeded++
		}
	}
	require.Greater(m.t, succeeded, stepsPerSeed/5, "steps that only fail compare little")
	return steps, p.compareTrees()
}

// shrink drops steps, but never the last, for as long as a difference shows no earlier.
func (m *twinMount) shrink(steps []string, difference error) ([]string, error) {
	deadline := time.Now().Add(patience / 4)
	for size := len(steps) / 2; size > 0; size /= 2 {
		for end := len(steps) - 1; end >= size && time.Now().Before(deadline); end -= size {
			fewer := slices.Delete(slices.Clone(steps), end-size, end)
			if err := m.replay(fewer); err != nil && showsLast(err, fewer) {
				steps, difference = fewer, err
			}
		}
	}
	return steps, difference
}

func showsLast(difference error, steps []string) bool {
	text := difference.Error()
	return strings.HasPrefix(text, "at the end") || strings.HasPrefix(text, fmt.Sprintf("step %d,", len(steps)))
}

// dice choose steps that suit what the plain folder holds. They keep clear of
// the differences that TestKnownDifferences pins.
type dice struct {
	*rand.Rand
	*twins
	asRoot bool
	// Whether reserved or mapped blocks count as holes depends on the disk's page
	// cache, so a sequence either seeks holes or makes such blocks.
	seeksHoles bool
	// Likewise it gives files either capabilities or set-id bits.
	setsCapabilities bool
}

func (d *dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }

// call fills in a template, choosing again if there is nothing to apply it to.
func (d *dice) call() string {
	for {
		words := strings.Fields(d.of(callTemplates...))
		for i, word := range words {
			if fill := templateWords[word]; fill != nil {
				words[i] = fill(d)
			} else {
				words[i] = d.of(strings.Split(word, ",")...)
			}
		}
		if !slices.Contains(words, "") && !d.renamesOntoLink(words) {
			return strings.Join(words, " ")
		}
	}
}

func (d *dice) renamesOntoLink(words []string) bool {
	if words[0] != "rename" {
		return false
	}
	inode := func(i int) uint64 {
		var stat unix.Stat_t
		_ = unix.Fstatat(d.disk.root, step{d.disk, words}.path(i), &stat, unix.AT_SYMLINK_NOFOLLOW) // 0 if it is missing
		return stat.Ino
	}
	return words[1] != words[2] && inode(1) != 0 && inode(1) == inode(2)
}

// In a template, commas separate choices, and capitals are templateWords.
var callTemplates = stepsIn(`
	umask 0,0,022,027,077
	mkdir NEW FOLDERMODE; mkdir NEW FOLDERMODE; descend SLOT FOLDER; rmdir FOLDER; rmdir,unlink NAME; unlink NAME
	mknod NEW NODEMODE; symlink NEW a,b,a/b,c/,x*300; bind SLOT NEW
	link NAME NEW 0; link FILE NEW follow
	rename NAME NEW 0,0,noreplace; rename NAME NAME 0,0,noreplace,exchange,exchange; rename FOLDER FOLDER 0
	open SLOT NEW CREATE MODE; open SLOT NEW CREATE MODE; open SLOT FILE ACCESS 0; open SLOT FILE rdwr,rdwr|append 0
	open SLOT ANY path,path|nofollow,rdwr,directory 0; close SLOT
	chmod FILE MODE; chmod FILE MODE; chmod SPECIAL MODE; chmod FOLDER FOLDERMODE
	chown ANY OWNER; lchown NAME OWNER; utimes ANY TIME TIME; truncate ANY OFFSET
	access ANY 1,2,4,6; list FOLDER; readlink NAME
	setxattr ANY XATTR v,w*200 0,0,create,replace; getxattr ANY XATTR 0,1,4096; removexattr ANY XATTR; listxattr ANY
	setacl FILE access 0640,0775,0400 1001,1002 0,6,7; setacl FOLDER access,default,default 0777,0750,0775 1001,1002 0,5,7
	removexattr ANY system.posix_acl_access,system.posix_acl_default; setcap CAPABLE
	write OPEN DATA; write OPEN DATA; pwrite OPEN DATA OFFSET; read OPEN 10,5000; pread OPEN 10,5000,300000 OFFSET
	ftruncate OPEN OFFSET; fallocate OPEN ALLOCATE OFFSET 1,4096,70000; seek OPEN OFFSET WHENCE; fsync OPEN
	copy OPEN OPEN OFFSET OFFSET 1,9000; mread OPEN OFFSET; mwrite MAPPABLE OFFSET DATA`)

var templateWords = map[string]func(*dice) string{
	"NEW":     (*dice).newName,
	"NAME":    func(d *dice) string { return d.among(func(name string, _ uint32) bool { return name[0] != '@' }) },
	"ANY":     func(d *dice) string { return d.among(func(string, uint32) bool { return true }) },
	"FILE":    func(d *dice) string { return d.ofType(unix.S_IFREG) },
	"FOLDER":  func(d *dice) string { return d.ofType(unix.S_IFDIR) },
	"SPECIAL": func(d *dice) string { return d.ofType(unix.S_IFIFO) },
	"SLOT":    func(d *dice) string { return d.of("@0", "@1", "@2", "@3") },
	"OPEN":    func(d *dice) string { return d.among(isOpenFile) },
	"MAPPABLE": func(d *dice) string {
		return d.among(func(name string, mode uint32) bool {
			losesPrivileges := d.setsCapabilities || !d.asRoot && mode&(unix.S_ISUID|unix.S_ISGID) != 0
			return !d.seeksHoles && !losesPrivileges && isOpenFile(name, mode)
		})
	},

	"MODE":     (*dice).mode,
	"NODEMODE": func(d *dice) string { return d.of("file", "fifo", "socket") + "|" + d.mode() },
	"FOLDERMODE": func(d *dice) string {
		if d.asRoot && d.IntN(5) == 0 {
			return d.mode()
		}
		return d.of("0777", "0777", "0755", "01777", "02777", "03775", "0555")
	},
	"CREATE": func(d *dice) string {
		return d.of("rdwr|creat", "rdwr|creat|excl", "rdwr|creat|append", "rdwr|creat|trunc")
	},
	"ACCESS": func(d *dice) string {
		return d.of("rdonly", "wronly", "rdwr") + d.of("", "|append", "|trunc", "|nofollow", "|creat", "|creat|excl")
	},
	"OWNER": func(d *dice) string {
		group := d.of("0", "1001", "1002", strconv.Itoa(sharedGroup))
		return d.of("-1 "+group, "-1 "+group, d.of("0", "1001", "1002")+" "+d.of("-1", group))
	},
	"CAPABLE": func(d *dice) string {
		return d.among(func(_ string, mode uint32) bool { return d.setsCapabilities && mode&unix.S_IFMT == unix.S_IFREG })
	},
	"TIME":   func(d *dice) string { return d.of("now", "now", "omit", "-1", "1000000000", "5000000000") },
	"XATTR":  func(d *dice) string { return d.of("user.a", "user.a", "user.b", "trusted.a", "user.n*251", "other.a") },
	"OFFSET": func(d *dice) string { return d.of("0", "0", "3", "4095", "4096", "10000", "200000") },
	"DATA":   func(d *dice) string { return d.of("p", "q", "r", "s") + d.of("", "*7", "*4096", "*9000", "*140000") },
	"ALLOCATE": func(d *dice) string {
		if d.seeksHoles {
			return "punch|keep"
		}
		return d.of("0", "keep", "punch|keep", "zero", "zero|keep")
	},
	"WHENCE": func(d *dice) string {
		if d.seeksHoles {
			return d.of("data", "hole")
		}
		return d.of("0", "end")
	},
}

func isOpenFile(name string, mode uint32) bool {
	return name[0] == '@' && mode&unix.S_IFMT == unix.S_IFREG
}

// among returns a name or a descriptor that suits, or "".
func (d *dice) among(suits func(name string, mode uint32) bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(d.known)), func(name string) bool {
		return name == "." || strings.Contains(name, "zz") || !suits(name, d.known[name].Mode)
	})
	if len(names) == 0 {
		return ""
	}
	return strings.ReplaceAll(d.of(names...), strings.Repeat("n", 255), "n*255")
}

func (d *dice) ofType(fileType uint32) string {
	return d.among(func(_ string, mode uint32) bool { return mode&unix.S_IFMT == fileType })
}

func (d *dice) newName() string {
	name := d.of("a", "b", "c", "d", "e", "f", "g", "h", "é", "n*255", "n*256")
	if folder := d.ofType(unix.S_IFDIR); folder != "" && d.IntN(3) > 0 {
		return folder + "/" + name
	}
	return name
}

func (d *dice) mode() string {
	modes := []int{0o666, 0o666, 0o644, 0o777, 0o4777, 0o2777, 0o6777, 0o2666, 0o444, d.IntN(0o10000), d.IntN(0o10000), d.IntN(0o10000)}
	mode := modes[d.IntN(len(modes))]
	if d.setsCapabilities {
		mode &^= unix.S_ISUID | unix.S_ISGID
	}
	return fmt.Sprintf("%#o", mode)
}
