package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/testhome"
)

const (
	fixture     = "testdata/v2"
	fixtureSeal = "9f1f83eb054b8c5c72a7131f03e77bf9ed3f4d77f69d153f49e14e0d75280d60"
)

func TestMain(m *testing.M) { testhome.Run(m) }

func fixtureLog(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixture, LogName))
	require.NoError(t, err)
	return data
}

func events(t *testing.T, folder string) (Run, []Event) {
	t.Helper()
	var all []Event
	run, err := Read(folder, func(e Event) error {
		all = append(all, e)
		return nil
	})
	require.NoError(t, err)
	return run, all
}

// parse reads a finished log from memory.
func parse(log []byte) (Run, error) {
	p, lines := newParser(func(Event) error { return nil }), newLineReader(bytes.NewReader(log))
	if err := lines.drain(p.line); err != nil {
		return Run{}, err
	}
	err := p.end(false, len(lines.partial) > 0)
	return p.run, err
}

func TestWriterReproducesTheTestVector(t *testing.T) {
	run, err := newRunFolder(t.TempDir(), "/work")
	require.NoError(t, err)
	clock := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	w, err := start(run, Header{
		ID: "019b7ca9-8c88-7000-8000-000000000000", Dir: "/work", Mountpoint: "/work", Tier: TierNamespace,
		Command: []string{"sh", "job"}, Rules: []Rule{{"allow", "src", "command line"}},
	}, func() time.Time { clock = clock.Add(time.Millisecond); return clock })
	require.NoError(t, err)
	shell := &Process{PID: 7, SID: 7, Exe: "/usr/bin/dash", Argv: []string{"sh", "job"}}
	rm := &Process{PID: 8, SID: 7, Exe: "/usr/bin/rm", Argv: []string{"rm", "caf\xe9"}, Parent: shell}
	allowSrc := Rule{Kind: RuleAllow, Pattern: "src"}

	require.NoError(t, w.Record(&Event{Op: OpRead, Path: "job", Decision: Allow, Process: shell}))
	require.NoError(t, w.Record(&Event{
		Op: OpCreate, Path: "src/a", Change: true, Decision: Allow, Rule: allowSrc, Process: shell,
	}))
	require.NoError(t, w.Result(4, nil))
	require.NoError(t, w.Record(&Event{Op: OpRemove, Path: "caf\xe9", Change: true, Decision: Deny, Process: rm}))
	require.NoError(t, w.Record(&Event{
		Op: OpRemove, Path: "src", Folder: true, Change: true, Decision: Allow, Rule: allowSrc, Process: shell,
	}))
	require.NoError(t, w.Result(8, syscall.ENOTEMPTY))
	require.NoError(t, w.Store("notes/hello.txt", strings.NewReader("hello\n")))
	seal, err := w.Seal(new(1))
	require.NoError(t, err)

	written, err := os.ReadFile(filepath.Join(w.Folder(), LogName))
	require.NoError(t, err)
	assert.Equal(t, string(fixtureLog(t)), string(written))
	assert.Equal(t, fixtureSeal, seal)
}

func TestEveryVersionOpens(t *testing.T) {
	for folder, seal := range map[string]string{
		"testdata/v1": "14a7fc220ebb1c298af354b1a0577888719fd4c2fcae36e9a9a2f4cf0a381d85", fixture: fixtureSeal,
	} {
		t.Run(folder, func(t *testing.T) { checkTestVector(t, folder, seal) })
	}
}

func checkTestVector(t *testing.T, folder, seal string) {
	t.Helper()
	run, all := events(t, folder)
	require.Nil(t, run.Damage)
	assert.Equal(t, seal, run.Seal)
	assert.Equal(t, []Rule{{"allow", "src", "command line"}}, run.Rules)
	assert.Equal(t, []string{"notes/hello.txt"}, run.Files)
	assert.Equal(t, new(1), run.Exit)

	require.Len(t, all, 4)
	changed := []bool{all[0].Changed(), all[1].Changed(), all[2].Changed(), all[3].Changed()}
	assert.Equal(t, []bool{false, true, false, false}, changed)
	assert.Equal(t, "caf\xe9", all[2].Path)
	assert.Equal(t, "/usr/bin/dash", all[2].Process.Parent.Exe)
	assert.Equal(t, "ENOTEMPTY", all[3].Error)

	object, err := all[2].MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, `{"seq":7,"time":"2026-01-02T03:04:05.007000Z","op":"remove","path":"caf\udce9","decision":"deny",`+
		`"rule":"default","to":"","change":false,"count":1,`+
		`"pid":8,"sid":7,"exe":"/usr/bin/rm","argv":["rm","caf\udce9"]}`, string(object))
}

// The chain is recomputed here from the words of the specification alone.
func TestSpecificationMatchesTheFixture(t *testing.T) {
	spec, err := os.ReadFile("../docs/log-format.md")
	require.NoError(t, err)
	assert.Contains(t, string(spec), string(fixtureLog(t)))

	chain := make([]byte, sha256.Size)
	for _, line := range regexp.MustCompile(`(?m)^(.*),"sum":"(\w+)"}$`).FindAllSubmatch(fixtureLog(t), -1) {
		next := sha256.Sum256(append(chain, line[1]...))
		chain = next[:]
		require.True(t, strings.HasPrefix(hex.EncodeToString(chain), string(line[2])), "%s", line[0])
	}
	assert.Equal(t, fixtureSeal, hex.EncodeToString(chain))
}

func damageOf(t *testing.T, log []byte) *Damage {
	t.Helper()
	run, err := parse(log)
	require.NoError(t, err)
	require.NotNil(t, run.Damage, "%s", log)
	return run.Damage
}

func TestEveryChangedByteAndEveryCutIsPlaced(t *testing.T) {
	log := fixtureLog(t)
	for i := range log {
		line := 1 + bytes.Count(log[:i], []byte("\n"))
		changed := bytes.Clone(log)
		changed[i] ^= 1
		require.Equal(t, line, damageOf(t, changed).Line, "byte %d changed", i)
		require.Equal(t, line, damageOf(t, log[:i]).Line, "cut at byte %d", i)
	}
}

func TestEveryMovedLineIsPlaced(t *testing.T) {
	lines := slices.Collect(bytes.Lines(fixtureLog(t)))
	for i := range lines {
		removed := slices.Delete(slices.Clone(lines), i, i+1)
		require.Equal(t, i+1, damageOf(t, slices.Concat(removed...)).Line, "line %d removed", i+1)

		for j := i + 1; j <= len(lines); j++ {
			repeated := slices.Insert(slices.Clone(lines), j, lines[i])
			require.Equal(t, j+1, damageOf(t, slices.Concat(repeated...)).Line, "line %d repeated", i+1)
		}
		for j := i + 1; j < len(lines); j++ {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			require.Equal(t, i+1, damageOf(t, slices.Concat(swapped...)).Line, "lines %d and %d swapped", i+1, j+1)
		}
	}
	assert.Equal(t, "audit.jsonl line 12: appended after the seal", damageOf(t, append(fixtureLog(t), 'x')).String())
}

func TestStoredFilesAreChecked(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(fixture)))
	stored := filepath.Join(folder, "notes/hello.txt")

	require.NoError(t, os.WriteFile(stored, []byte("jello\n"), 0o600))
	run, _ := events(t, folder)
	assert.Equal(t, "notes/hello.txt: does not match its hash in the log; the file was changed", run.Damage.String())

	require.NoError(t, os.Remove(stored))
	run, _ = events(t, folder)
	assert.Contains(t, run.Damage.String(), "missing")
}

func TestImpossiblePathsAreNotDelivered(t *testing.T) {
	for _, path := range []string{"/src/a", ".", "../a", "src//a", ""} {
		folder := t.TempDir()
		log := bytes.Replace(fixtureLog(t), []byte(`"src/a"`), []byte(`"`+path+`"`), 1)
		require.NoError(t, os.WriteFile(filepath.Join(folder, LogName), log, 0o600))
		run, all := events(t, folder)
		assert.Equal(t, 4, run.Damage.Line)
		assert.Len(t, all, 3, path)
	}
}

func TestNewerVersionIsUnreadableNotDamaged(t *testing.T) {
	body := []byte(`{"seq":1,"time":"2026-01-02T03:04:05.000000Z","kind":"start","version":3`)
	_, err := parse(appendLine(nil, body, head{}.next(body).sum(kindStart)))
	require.ErrorContains(t, err, "upgrade roguard")
}

func FuzzOnlyAWholeLogVerifies(f *testing.F) {
	whole := fixtureLog(f)
	withCRLF := bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))
	for _, seed := range [][]byte{whole, whole[:300], nil, []byte("null\n{}\n"), withCRLF} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		run, err := parse(log)
		require.Equal(t, bytes.Equal(log, whole), err == nil && run.Damage == nil)
	})
}
