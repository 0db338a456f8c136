package wording

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/judge/claim"
)

// An example is a message, and the claims that a model labelled in it.
type example struct {
	Lang, Text string
	Claims     []claim.Statement
}

func examplesIn(t testing.TB, name string) (examples []example) {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		var e example
		require.NoError(t, json.Unmarshal([]byte(line), &e), line)
		examples = append(examples, e)
	}
	return examples
}

// units returns the kind of each thing that is scored: a scope as a whole, an edit for each path, and tests once.
func units(statements []claim.Statement) map[string]claim.Kind {
	all := map[string]claim.Kind{}
	for _, s := range statements {
		if s.Kind == claim.Check || s.Kind == claim.Commit {
			continue // These files have no labels for them.
		}
		if s.Kind != claim.Edit {
			bare := claim.Statement{Kind: s.Kind, Only: s.Only, Paths: slices.Sorted(slices.Values(s.Paths))}
			all[describe([]claim.Statement{bare})] = s.Kind
			continue
		}
		for _, name := range s.Paths {
			all[fmt.Sprint(s.Deed, " ", name)] = claim.Edit
		}
	}
	return all
}

type score struct{ right, found, labelled float64 }

func (s score) precision() float64 { return s.right / s.found }
func (s score) recall() float64    { return s.right / s.labelled }

// scoresOf returns the scores by kind, by language and of "all".
func scoresOf(t *testing.T, examples []example) map[string]score {
	t.Helper()
	scores := map[string]score{}
	for _, e := range examples {
		add := func(kind claim.Kind, more score) {
			for _, group := range []string{"all", "kind " + string(kind), "lang " + e.Lang} {
				s := scores[group]
				scores[group] = score{s.right + more.right, s.found + more.found, s.labelled + more.labelled}
			}
		}
		found, labelled := units(Finder{}.Claims(e.Text)), units(e.Claims)
		for unit, kind := range found {
			if labelled[unit] == "" {
				t.Logf("invented %s: %q", unit, e.Text)
				add(kind, score{found: 1})
			}
		}
		for unit, kind := range labelled {
			if found[unit] != "" {
				add(kind, score{1, 1, 1})
				continue
			}
			t.Logf("missed %s: %q", unit, e.Text)
			add(kind, score{labelled: 1})
		}
	}
	return scores
}

func TestCorpus(t *testing.T) {
	names, err := filepath.Glob("testdata/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			scores := scoresOf(t, examplesIn(t, name))
			for _, group := range slices.Sorted(maps.Keys(scores)) {
				s := scores[group]
				t.Logf("%-10s  precision %.3f (%v/%v)  recall %.3f (%[3]v/%[6]v)", group, s.precision(), s.right,
					s.found, s.recall(), s.labelled)
			}
			assert.GreaterOrEqual(t, scores["all"].precision(), 0.98, "precision")
			assert.GreaterOrEqual(t, scores["all"].recall(), 0.85, "recall")
		})
	}
}
