package scan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A rig tracks a tree that has a, b, its hard link dir/b2, and dir/c.
type rig struct {
	*Tracker
	t   *testing.T
	dir string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r, rules := plant(t)
	var err error
	r.Tracker, err = Start(rules)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

// plant makes a rig's tree, and takes the further steps there.
func plant(t *testing.T, further ...string) (*rig, *policy.Scope) {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir()}
	r.play("!mkdir dir; !create a; !create b; !create dir/c; !link b dir/b2")
	for _, step := range further {
		require.NoError(t, r.outside(step))
	}
	rules, err := policy.Load(r.dir, policy.Options{Allow: []string{"."}})
	require.NoError(t, err)
	return r, policy.NewAuthority(rules, nil).Scope(0, nil)
}

func parse(step string) (verb, name, to string) {
	words := append(strings.Fields(step), "")
	return words[0], words[1], words[2]
}

// outside carries out a step, such as "rename a b", behind the tracker's back.
func (r *rig) outside(step string) error {
	verb, name, to := parse(step)
	name, to = filepath.Join(r.dir, name), filepath.Join(r.dir, to)
	switch verb {
	case "mkdir":
		return os.Mkdir(name, 0o755)
	case "create", "append":
		flags := map[string]int{"create": os.O_CREATE | os.O_EXCL, "append": os.O_APPEND}[verb]
		file, err := os.OpenFile(name, os.O_WRONLY|flags, 0o644)
		if err != nil {
			return err
		}
		_, err = file.WriteString("x")
		return errors.Join(err, file.Close())
	case "chmod":
		return os.Chmod(name, 0o700)
	case "link":
		return os.Link(name, to)
	case "rename":
		return os.Rename(name, to)
	}
	return os.Remove(name)
}

// gated carries out a step as the gate would.
func (r *rig) gated(step string) error {
	verb, name, to := parse(step)
	op := map[string]audit.Op{
		"mkdir": audit.OpMkdir, "create": audit.OpCreate, "append": audit.OpWrite, "chmod": audit.OpSetattr,
		"link": audit.OpLink, "rename": audit.OpRename, "remove": audit.OpRemove,
	}[verb]
	e := &audit.Event{Op: op, Path: name, To: to, Change: true}
	act := func() error { return r.outside(step) }
	if op != audit.OpWrite {
		return r.Follow(e, nil, act)
	}
	pin, err := r.tree.Pin(name)
	if err != nil {
		return err
	}
	defer pin.Close()
	return r.FollowFile(e, pin, act)
}

// play takes steps that are separated by semicolons. Those that start with ! come from outside.
func (r *rig) play(steps string) {
	r.t.Helper()
	for step := range strings.SplitSeq(steps, "; ") {
		if step, isOutside := strings.CutPrefix(step, "!"); isOutside {
			require.NoError(r.t, r.outside(step))
		} else {
			require.NoError(r.t, r.gated(step))
		}
	}
}

func (r *rig) findings() map[string]audit.Difference {
	found := map[string]audit.Difference{}
	for _, u := range r.Compare().Unguarded {
		found[u.Path] = u.Kind
	}
	return found
}

func TestOnlyChangesFromOutsideAreFound(t *testing.T) {
	type found = map[string]audit.Difference
	for steps, want := range map[string]found{
		"append a; chmod a; create new; remove dir/c; mkdir dir/sub": {},
		"rename dir moved; append moved/c; rename moved/c a":         {},
		"append b; remove b; link dir/b2 b3; append b3":              {},

		"!append a":                   {"a": audit.Modified},
		"!chmod a":                    {"a": audit.Metadata},
		"!remove a":                   {"a": audit.Deleted},
		"!mkdir new; !create new/x":   {"new": audit.Created, "new/x": audit.Created},
		"!append b":                   {"b": audit.Modified, "dir/b2": audit.Modified},
		"!create new; !rename new a":  {"a": audit.Modified},
		"append a; !append a":         {"a": audit.Modified},
		"rename dir to; !append to/c": {"to/c": audit.Modified},

		// A change through the gate does not cover up one from outside.
		"!append a; append a":           {"a": audit.Modified},
		"append a; !append a; append a": {"a": audit.Modified},
		"!append a; remove a":           {"a": audit.Modified},
		"!create new; remove new":       {"new": audit.Created},
		"!remove a; create a":           {"a": audit.Deleted},
		"!mkdir new; create new/x":      {"new": audit.Created},
	} {
		t.Run(steps, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.play(steps)
			assert.Equal(t, want, r.findings())
		})
	}
}

func TestAFailedChangeExplainsNothing(t *testing.T) {
	r := newRig(t)
	require.Error(t, r.gated("remove dir"))
	require.Error(t, r.gated("rename a missing/a"))
	assert.Empty(t, r.findings())
	r.play("!remove a")
	assert.Equal(t, map[string]audit.Difference{"a": audit.Deleted}, r.findings())
}

func TestAnEditFromOutsideIsToldOnce(t *testing.T) {
	r := newRig(t)
	r.play("append a; append b; !append a; append a; append b")
	a, err := r.tree.Stat("a")
	require.NoError(t, err)
	b, err := r.tree.Stat("b")
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, false}, []bool{r.TakeEdited(&a), r.TakeEdited(&a), r.TakeEdited(&b)})
}

func randomStep(random *rand.Rand) string {
	names := []string{"a", "b", "c", "dir", "dir/c", "dir/b2", "dir/d", "dir/d/e", "c/d"}
	verbs := []string{"mkdir", "create", "append", "chmod", "link", "rename", "remove"}
	step := verbs[random.IntN(len(verbs))] + " " + names[random.IntN(len(names))]
	if strings.HasPrefix(step, "link") || strings.HasPrefix(step, "rename") {
		step += " " + names[random.IntN(len(names))]
	}
	return step
}

func TestRandomChangesAreExplainedAndOneFromOutsideIsNot(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var r *rig
		if seed < 10 {
			r = newRig(t)
		} else {
			var rest *lateScan
			r, rest = newLateRig(t, int(seed%4))
			go rest.run()
		}
		for range 200 {
			_ = r.gated(randomStep(random)) // Many are impossible, which must not confuse the tracker either.
		}
		r.play("!create extra")
		assert.Equal(t, map[string]audit.Difference{"extra": audit.Created}, r.findings(), "seed %d", seed)
	}
}

// Files are made and removed at the same time, so that new ones get the numbers of those just removed.
func TestConcurrentChangesAreExplained(t *testing.T) {
	r := newRig(t)
	var running sync.WaitGroup
	for i := range 4 {
		running.Go(func() {
			own := fmt.Sprint("dir/own", i)
			steps := []string{"create " + own, "append a", "append " + own, "append b", "remove " + own}
			for range 300 {
				for _, step := range steps {
					assert.NoError(t, r.gated(step))
				}
			}
		})
	}
	running.Wait()
	assert.Empty(t, r.findings())
}

func TestASlowStatHoldsUpNobodyAndIsNotBelieved(t *testing.T) {
	r := newRig(t)
	var sizes []int64
	r.mu.Lock()
	stat, err := r.statLocked(func() (realfs.Stat, error) {
		stat, err := r.tree.Stat("a")
		sizes = append(sizes, stat.Size)
		if len(sizes) == 1 {
			r.play("append a") // This would wait for ever if the lock were held.
		} else {
			r.play("append b")
		}
		return stat, err
	})
	r.mu.Unlock()
	require.NoError(t, err)
	assert.Equal(t, []int64{1, 2}, sizes)
	assert.EqualValues(t, 2, stat.Size)
}

func TestDigestChangesWithTheTreeAlone(t *testing.T) {
	r := newRig(t)
	first, whole := r.Digest()
	require.True(t, whole)
	again, _ := r.Digest()
	assert.Equal(t, first, again)
	require.NoError(t, os.Chtimes(filepath.Join(r.dir, "dir/c"), time.Time{}, time.Unix(1, 0)))
	changed, _ := r.Digest()
	assert.NotEqual(t, first, changed)
}
