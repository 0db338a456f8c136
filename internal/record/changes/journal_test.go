package changes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

var start = map[string]string{"a": "in a", "b": "in b", "dir/c": "in c", "dir/d": "in d", ".env": "made-up secret"}

// A rig puts changes through a journal as the gate would. Its tree begins as start.
type rig struct {
	*Journal
	t         *testing.T
	dir       string
	interrupt realfs.Interrupt
	// isEdited stands for the scan's answer.
	isEdited bool
}

// onWait is an Interrupt that calls a function whenever the journal is slow or waits.
type onWait func() (givesUp bool)

func (call onWait) Done() <-chan struct{} {
	done := make(chan struct{})
	if call() {
		close(done)
	}
	return done
}

func newRig(t *testing.T, options policy.Options) *rig {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, dir: dir}
	require.NoError(t, os.Mkdir(r.path("dir"), 0o755))
	for name, content := range start {
		require.NoError(t, os.WriteFile(r.path(name), []byte(content), 0o644))
	}
	options.Allow = []string{"."}
	rules, err := policy.Load(dir, options)
	require.NoError(t, err)
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), audit.Header{Dir: dir})
	require.NoError(t, err)
	store, err := OpenStore(log.Folder())
	require.NoError(t, err)
	rootLog, _ := log.In(dir)
	scope := policy.NewAuthority(rules, log).Scope(0, nil)
	r.Journal, err = Start(scope, rootLog, store, tracker{&r.isEdited})
	require.NoError(t, err)
	t.Cleanup(func() {
		r.Close()
		store.Close()
		_ = log.Close()
	})
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) pass(e audit.Event, edit *Edit, act func() error) error {
	e.Change = true
	e.Decision = audit.Allow
	change, err := r.Before(r.interrupt, &e, edit)
	if err != nil {
		return err
	}
	if err := r.log.Record(&e); err != nil {
		return err
	}
	err = act()
	change.End(err == nil)
	return errors.Join(err, r.log.Result(e.Seq, err))
}

// do carries out a step, such as "rename a b". What it writes is the step itself.
func (r *rig) do(step string) error {
	words := append(strings.Fields(step), "")
	verb, name, to := words[0], words[1], words[2]
	write := func(flags int) func() error {
		return func() error {
			file, err := os.OpenFile(r.path(name), os.O_WRONLY|flags, 0o644)
			if err != nil {
				return err
			}
			_, err = file.WriteString(cmp.Or(strings.ReplaceAll(to, "_", " "), step))
			return errors.Join(err, file.Close())
		}
	}
	switch verb {
	case "create":
		return r.pass(audit.Event{Op: audit.OpCreate, Path: name}, nil, write(os.O_CREATE|os.O_EXCL))
	case "remove":
		return r.pass(audit.Event{Op: audit.OpRemove, Path: name}, nil, func() error { return os.Remove(r.path(name)) })
	case "rename":
		act := func() error { return os.Rename(r.path(name), r.path(to)) }
		return r.pass(audit.Event{Op: audit.OpRename, Path: name, To: to}, nil, act)
	}
	pin, err := r.tree.Pin(name)
	if err != nil {
		return err
	}
	defer pin.Close()
	if verb == "append" {
		return r.pass(audit.Event{Op: audit.OpWrite, Path: name}, &Edit{pin, AtEnd}, write(os.O_APPEND))
	}
	return r.pass(audit.Event{Op: audit.OpWrite, Path: name}, &Edit{pin, 0}, write(os.O_TRUNC))
}

func (r *rig) play(steps string) {
	r.t.Helper()
	for step := range strings.SplitSeq(steps, "; ") {
		require.NoError(r.t, r.do(step), step)
	}
}

func (r *rig) load() *Run {
	r.t.Helper()
	require.NoError(r.t, r.log.Flush())
	all, err := Load(r.log.Folder())
	require.NoError(r.t, err)
	r.t.Cleanup(all.Close)
	return all[0]
}

func (r *rig) finish() *Run {
	r.t.Helper()
	r.Finish()
	require.NoError(r.t, r.log.Scanned(audit.Scan{}))
	return r.load()
}

func (r *rig) stored() []string {
	names, _ := r.store.run.Names(contentFolder) // The folder is made on first need.
	return names
}

// changed returns what each file that differs at the end held at the start, or "" for a new one.
func (r *rig) changed(run *Run) map[string]string {
	r.t.Helper()
	originals := map[string]string{}
	for _, e := range run.Entries {
		if !e.Changed() || e.Before.Type == audit.Folder || e.After.Type == audit.Folder {
			continue
		}
		originals[e.Path] = ""
		if HasContent(e.Before) {
			content, err := run.Content(e, e.Before)
			require.NoError(r.t, err, e.Path)
			originals[e.Path] = string(content)
		}
	}
	return originals
}

func TestOriginalsComeBackWithOrWithoutAnEnd(t *testing.T) {
	type files = map[string]string
	for steps, c := range map[string]struct {
		want   files
		stored int
	}{
		"overwrite a; overwrite a":           {files{"a": "in a"}, 1},
		"append a":                           {files{"a": "in a"}, 0},
		"append a; overwrite a":              {files{"a": "in a"}, 1},
		"remove a":                           {files{"a": "in a"}, 1},
		"create new; overwrite new":          {files{"new": ""}, 0},
		"create new; remove new":             {files{}, 0},
		"create new; rename new a":           {files{"a": "in a"}, 1},
		"rename a b":                         {files{"a": "in a", "b": "in b"}, 1},
		"rename a new; overwrite new":        {files{"a": "in a", "new": ""}, 1},
		"rename dir moved; remove moved/c":   {files{"dir/c": "in c", "dir/d": "in d", "moved/d": ""}, 1},
		"rename dir moved; rename moved dir": {files{}, 0},
	} {
		t.Run(steps, func(t *testing.T) {
			r := newRig(t, policy.Options{})
			r.play(steps)
			assert.Len(t, r.stored(), c.stored, "only what is in danger is stored")
			live := r.load()
			assert.True(t, live.Unfinished)
			assert.Equal(t, c.want, r.changed(live))
			assert.Equal(t, c.want, r.changed(r.finish()))
		})
	}
}

func TestRandomChangesLoseNoOriginal(t *testing.T) {
	names := []string{"a", "b", "new", "dir/c", "dir/d", "dir/new"}
	verbs := []string{"create", "overwrite", "append", "remove", "rename"}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, policy.Options{})
		for range 1 + random.IntN(25) {
			pair := random.Perm(len(names))
			verb := verbs[random.IntN(len(verbs))]
			_ = r.do(verb + " " + names[pair[0]] + " " + names[pair[1]]) // Some are impossible.
		}
		got := r.changed(r.finish())
		for _, name := range names {
			now, _ := os.ReadFile(r.path(name))
			original, isListed := got[name]
			if isListed || string(now) != start[name] {
				assert.True(t, isListed, "seed %d: %s", seed, name)
				assert.Equal(t, start[name], original, "seed %d: %s", seed, name)
			}
		}
	}
}

func TestARemovedFileIsKeptItselfUntilItIsWritten(t *testing.T) {
	r := newRig(t, policy.Options{})
	pin, err := r.tree.Pin("a")
	require.NoError(t, err)
	defer pin.Close()
	r.play("remove a")
	stat, err := r.Stat(pin)
	require.NoError(t, err)
	assert.Zero(t, stat.Nlink, "the store's link is not shown")
	kept, err := r.store.run.Stat(contentPath(r.stored()[0]))
	require.NoError(t, err)
	assert.Equal(t, stat.ID(), kept.ID())
	assert.True(t, r.Endangers(stat.ID(), 3))
	assert.False(t, r.Endangers(stat.ID(), 4))

	change, err := r.Before(nil, &audit.Event{Op: audit.OpWrite, Path: "a", Open: 1}, &Edit{pin, 0})
	require.NoError(t, err)
	change.End(true)
	kept, err = r.store.run.Stat(contentPath(r.stored()[0]))
	require.NoError(t, err)
	assert.NotEqual(t, stat.ID(), kept.ID())
	assert.False(t, r.Endangers(stat.ID(), 0))
}

func TestAFailedRemovalLeavesNoLink(t *testing.T) {
	r := newRig(t, policy.Options{})
	err := r.pass(audit.Event{Op: audit.OpRemove, Path: "a"}, nil, func() error { return syscall.EPERM })
	require.ErrorIs(t, err, syscall.EPERM)
	assert.Empty(t, r.stored())
	assert.False(t, HasCopy(r.load().At("a").Before))
}

func TestWhatCannotBeSavedIsRefusedWithOneWarning(t *testing.T) {
	r := newRig(t, policy.Options{})
	r.store.room.promised = 1 << 62
	for i, name := range []string{"a", "b"} {
		refusal, isRefusal := errors.AsType[*Refusal](r.do("overwrite " + name))
		require.True(t, isRefusal)
		assert.Equal(t, name, refusal.Path)
		assert.Equal(t, syscall.ENOSPC, refusal.Errno)
		assert.Equal(t, i == 0, refusal.IsFirst)
	}
	assert.Empty(t, r.stored())
}

func TestASecretIsNotShownUnderAnotherName(t *testing.T) {
	r := newRig(t, policy.Options{DenyRead: []string{".env"}, Observe: true})
	r.play("rename .env leak; append leak")
	run := r.finish()
	assert.True(t, IsSecret(run.At(".env").Before))
	assert.True(t, IsSecret(run.At("leak").After))
	assert.Empty(t, r.stored())
}

func TestAnEditFromOutsideIsKeptBeforeItIsOverwritten(t *testing.T) {
	r := newRig(t, policy.Options{})
	r.play("overwrite a")
	require.NoError(t, os.WriteFile(r.path("a"), []byte("the user's"), 0o644))
	r.isEdited = true
	r.play("overwrite a")
	run := r.finish()
	kept, err := run.Kept()
	require.NoError(t, err)
	require.Len(t, kept, 2)
	content, err := ReadFile(run.folder, kept[1].Name)
	require.NoError(t, err)
	assert.Equal(t, "the user's", string(content))
	assert.Equal(t, map[string]string{"a": "in a"}, r.changed(run))
}

func TestPutBackListsWhatIsAsItWas(t *testing.T) {
	r := newRig(t, policy.Options{})
	r.play("overwrite a; overwrite a in_a; overwrite b in_x; rename dir/c c; rename c dir/c")
	assert.Equal(t, []string{"a", "dir/c"}, r.PutBack(audit.Scan{}))
	assert.Equal(t, []string{"dir/c"}, r.PutBack(audit.Scan{Unguarded: []audit.Unguarded{{Path: "a"}}}))
}

func TestATamperedCopyIsDamage(t *testing.T) {
	r := newRig(t, policy.Options{})
	r.play("overwrite a")
	run := r.finish()
	before := run.At("a").Before
	require.NoError(t, run.Check(before))
	require.NoError(t, os.WriteFile(filepath.Join(r.log.Folder(), StoredName(before)), []byte("in x"), 0o600))
	_, isDamage := errors.AsType[*DamageError](run.Check(before))
	assert.True(t, isDamage)
}

// In the middle of a long copy, other requests go through, and one for the same file waits.
func TestASlowSaveHoldsUpOnlyItsOwnFileAndCanBeInterrupted(t *testing.T) {
	r := newRig(t, policy.Options{})
	large := strings.Repeat("x", 9<<20)
	require.NoError(t, os.WriteFile(r.path("a"), []byte(large), 0o644))
	require.NoError(t, os.Link(r.path("a"), r.path("dir/alias")))
	impatient := *r
	impatient.interrupt = onWait(func() bool { return true })
	slow := *r
	slow.interrupt = onWait(func() bool {
		impatient.play("overwrite b; remove dir/c; create new; rename new dir/d")
		assert.ErrorIs(t, impatient.do("remove dir/alias"), syscall.EINTR)
		return true
	})
	err := slow.do("overwrite a")
	if err == nil {
		folder, _ := r.tree.Folder(".") // Clone fails if either of these has.
		defer folder.Close()
		source, _ := r.tree.OpenToRead("a")
		defer source.Close()
		require.NoError(t, folder.Clone("clone", source), "the save was a copy, and went on though it was interrupted")
		t.Skip("this disk clones files, which is never slow")
	}
	require.ErrorIs(t, err, syscall.EINTR)
	assert.Len(t, r.stored(), 3, "the half-made copy is gone")

	r.play("overwrite a")
	got := r.changed(r.finish())
	assert.ElementsMatch(t, []string{"a", "b", "dir/c", "dir/d"}, slices.Collect(maps.Keys(got)))
	assert.Len(t, got["a"], len(large))
}

func TestConcurrentChangesLoseNoOriginal(t *testing.T) {
	r := newRig(t, policy.Options{})
	want := map[string]string{}
	for i := range 120 {
		name := fmt.Sprint("dir/", i)
		want[name] = name
		require.NoError(t, os.WriteFile(r.path(name), []byte(name), 0o644))
	}
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			for i := worker; i < 120; i += 4 {
				steps := []string{"append dir/%d", "overwrite dir/%d", "remove dir/%d", "create dir/%d"}
				for _, step := range steps[i%3:] {
					assert.NoError(t, r.do(fmt.Sprintf(step, i)))
				}
			}
		})
	}
	running.Wait()
	assert.Equal(t, want, r.changed(r.finish()))
}

type tracker struct{ isEdited *bool }

func (tracker) Expect(string)                  {}
func (t tracker) TakeEdited(*realfs.Stat) bool { return *t.isEdited }
func (tracker) ChangedOutside(string) bool     { return false }
