package audit

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/mutate"
)

// A sample is a frequent line. An ordinary one has only values that a run can give it.
type sample struct {
	head     lineHead
	group    fields
	ordinary bool
}

// samples fills the fields by reflection, so that a new one is tested unasked.
func samples(count int) (all []sample) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range count {
		s := sample{head: lineHead{Seq: uint64(i + 1), Time: randomStamp(random)}, ordinary: i/4%2 == 0}
		s.head.Kind = []kind{kindEvent, kindResult, kindProcess, kindBefore}[i%4]
		s.group = []fields{&eventFields{}, &resultFields{}, &processFields{}, &stateFields{}}[i%4]
		for _, field := range reflect.ValueOf(s.group).Elem().Fields() {
			if random.IntN(2) == 0 {
				field.Set(randomValue(random, field.Type(), s.ordinary).Convert(field.Type()))
			}
		}
		all = append(all, s)
	}
	return all
}

func randomStamp(random *rand.Rand) time.Time {
	return time.Unix(random.Int64N(1<<33), random.Int64N(1e9)>>random.IntN(30)).In(time.FixedZone("", 3600))
}

func randomValue(random *rand.Rand, of reflect.Type, ordinary bool) reflect.Value {
	text := func() string {
		pieces := []string{
			"src/a.go", " ", `"`, `\`, "\n", "\x00", "\x7f", "<&>",
			"é", "\u0085", "\u2028", "\ufffd", "💀", "\xff", "\xc2", `,"sum":"`,
		}
		var out strings.Builder
		for range random.IntN(4) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	switch {
	case of == reflect.TypeFor[time.Time]():
		return reflect.ValueOf(randomStamp(random))
	case of.Kind() == reflect.Bool:
		return reflect.ValueOf(true)
	case of.Kind() == reflect.Slice:
		return reflect.ValueOf([]string{text(), text(), text()}[:random.IntN(4)])
	case of.Kind() != reflect.String && ordinary:
		return reflect.ValueOf(random.Int32() >> random.IntN(31))
	case of.Kind() != reflect.String:
		return reflect.ValueOf([]int64{-1, math.MinInt64, math.MaxInt64}[random.IntN(3)])
	case of != reflect.TypeFor[string]() && ordinary:
		return reflect.ValueOf([]string{"read", "would-deny", "EIO"}[random.IntN(3)])
	}
	return reflect.ValueOf(text())
}

func (s sample) line(tb testing.TB) []byte {
	tb.Helper()
	body, err := new(encoder).body(s.head, s.group)
	require.NoError(tb, err)
	return appendLine(nil, body, head{}.sum(s.head.Kind))
}

// asText marshals a type of the format's vocabulary as any other text, which matters only for a made-up word.
func asText[Word ~string]() *json.Marshalers {
	return json.MarshalFunc(func(word Word) ([]byte, error) { return escape.String(word).MarshalJSON() })
}

func TestEncoderWritesWhatReflectionWould(t *testing.T) {
	usual, _ := json.GetOption(logJSON, json.WithMarshalers)
	words := json.WithMarshalers(json.JoinMarshalers(
		usual, asText[Op](), asText[Purpose](), asText[Decision](), asText[FileType](), asText[Unsaved]()))
	for _, s := range samples(3000) {
		head, err := json.Marshal(s.head, logJSON)
		require.NoError(t, err)
		group, err := json.Marshal(s.group, logJSON, words)
		require.NoError(t, err)
		want := strings.NewReplacer("}\n{}\n", "", "}\n{", ",", "}\n", "").Replace(fmt.Sprintf("%s\n%s\n", head, group))
		require.Equal(t, want+`,"sum":"0000000000000000"}`+"\n", string(s.line(t)))
		wantTime := s.head.Time.UTC().Format(`"2006-01-02T15:04:05.000000Z"`)
		require.Equal(t, wantTime, string(appendTime(nil, s.head.Time)))
	}
}

func TestScannerTakesOrdinaryLines(t *testing.T) {
	for _, s := range samples(3000) {
		line := s.line(t)
		require.True(t, scansAsJSONDoes(t, line) || !s.ordinary, "%s", line)
	}
}

func TestALineTakesNothingFromThoseBeforeIt(t *testing.T) {
	var used decoder
	groupsOf := func(d *decoder, s sample) (lineHead, fields) {
		r, _ := d.decode(s.line(t)) // a number out of range leaves the rest to compare
		return r.lineHead, map[kind]fields{
			kindEvent: &r.eventFields, kindResult: &r.resultFields,
			kindProcess: &r.processFields, kindBefore: &r.stateFields,
		}[r.Kind]
	}
	for _, s := range samples(600) {
		wantHead, want := groupsOf(new(decoder), s)
		gotHead, got := groupsOf(&used, s)
		require.Equal(t, wantHead, gotHead)
		require.Equal(t, want, got)
	}
}

func FuzzScannerAgreesWithJSON(f *testing.F) {
	var lines []string
	for _, s := range samples(60) {
		lines = append(lines, string(s.line(f)))
	}
	for _, member := range []string{
		`"proc":01`, `"proc":18446744073709551616`, `"count":9223372036854775808`, `"proc":1e3`, `"proc":`,
		`"change":false`, `"path":null`, `"PATH":"a"`, `"path":"a","path":"b"`, `"aliases":[]`,
		`"aliases":["a",]`, `"aliases":["a""b"]`, `"first":"2026-02-30T00:00:00Z"`, `"of":1`,
	} {
		lines = append(lines, `{"seq":2,`+member+`,"sum":"0"}`+"\n")
	}
	mutate.Seed(f, 3000, lines...)
	f.Fuzz(func(t *testing.T, line []byte) { scansAsJSONDoes(t, line) })
}

// scansAsJSONDoes is false if the scanner gives up, and fails the test if it disagrees.
func scansAsJSONDoes(t *testing.T, line []byte) bool {
	t.Helper()
	var got, want record
	if !new(scanner).scan(line, &got) {
		return false
	}
	require.NoError(t, json.Unmarshal(line, &want, logJSON), "%s", line)
	require.Equal(t, want, got, "%s", line)
	return true
}

func FuzzStrayPaths(f *testing.F) {
	mutate.Seed(f, 500, ".", "..", "a/../b", "./a/.../.b", "/a//b/")
	f.Fuzz(func(t *testing.T, data []byte) {
		name := string(data)
		require.Equal(t, !filepath.IsLocal(name) || path.Clean(name) != name, isMalformed(name), "%q", name)
	})
}

func TestOverlongLineIsDamageAndTheRestIsRead(t *testing.T) {
	first, rest, _ := bytes.Cut(fixtureLog(t), []byte("\n"))
	run, err := parse(fmt.Appendf(nil, "%s\n%s\n%s", first, bytes.Repeat([]byte("x"), maxLineBytes+2*blockBytes), rest))
	require.NoError(t, err)
	assert.Equal(t, "audit.jsonl line 2: not a record; the line was changed or inserted", run.Damage.String())
	assert.Equal(t, new(1), run.Exit)
}
