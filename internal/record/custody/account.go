package custody

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"io"
	"slices"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// An Account says what was done to a transcript, other than adding the client's rows.
type Account struct {
	// Gated says that the run wrote it through the gate.
	Gated bool `json:"gated,omitempty"`
	// Erased counts the rows that the file no longer has, and Forged those that were put in it.
	Erased int `json:"erased,omitempty"`
	Forged int `json:"forged,omitempty"`
	// Removed says that the file is gone, or is no longer a regular one.
	Removed bool `json:"removed,omitempty"`
	// ByClient says that the client's own process made the changes, which may have been for a file tool.
	ByClient bool `json:"by_client,omitempty"`
	// Events are the Seq of the changes, as far as they passed the gate. Noticed is when the others showed.
	Events  []uint64    `json:"events,omitempty"`
	Noticed []time.Time `json:"noticed,omitempty"`
	// Unkept is why the copy lacks the later rows, if it does.
	Unkept string `json:"unkept,omitempty"`
}

// An account also has the numbers of the rows that are not the client's, in order.
type account struct {
	Account
	forged []span
}

func within(spans []span, row int) bool {
	at, _ := slices.BinarySearchFunc(spans, row, func(s span, row int) int { return cmp.Compare(s.to, row+1) })
	return at < len(spans) && spans[at].from <= row
}

// settle compares the copy with the file, once.
func (t *transcript) settle() *account {
	if t.account != nil {
		return t.account
	}
	t.drain()
	t.account = &account{Account: Account{Events: t.intrusions}}
	if t.failure == nil && !t.isAsCopied() {
		t.failure = t.compare()
	}
	if t.failure != nil {
		t.account = &account{Account: Account{Events: t.intrusions, Unkept: t.failure.Error()}, forged: t.forged}
	}
	t.account.Gated = t.isNamed
	return t.account
}

// isAsCopied spares most transcripts the comparison of rows, and the memory for it.
func (t *transcript) isAsCopied() bool {
	sumOf := func(source io.Reader) uint64 {
		var hash maphash.Hash
		hash.SetSeed(seed)
		_, _ = io.Copy(&hash, source) // A failure makes the two differ.
		return hash.Sum64()
	}
	return t.breaks == nil && sumOf(whole(t.sources[0].File)) == sumOf(whole(t.copy))
}

func (t *transcript) compare() error {
	// A rewrite that kept the last row in its place has not shown yet.
	if t.breaks == nil {
		t.noteBreak()
		t.breaks[0].at = time.Time{}
	}
	latest := t.sources[len(t.sources)-1]
	latest.rewind()
	t.drain()
	kept := rowSet{}
	file, err := t.open()
	if err == nil {
		defer file.Close()
		if kept, err = rowsOf(whole(file)); err != nil {
			return err
		}
	}
	t.account.Removed = file == nil
	if err := cmp.Or(t.failure, t.count(kept)); err != nil {
		return err
	}
	switch a := t.account; {
	case t.intrusions != nil, a.Erased > 0 && t.rewrites != nil:
		a.Events = slices.Concat(t.intrusions, t.rewrites)
	case a.Erased == 0:
		a.Account = Account{}
	case t.isTidied:
		a.ByClient = true
	default:
		for _, b := range t.breaks {
			if !b.at.IsZero() {
				a.Noticed = append(a.Noticed, b.at)
			}
		}
	}
	return nil
}

// count goes through the copy. Besides the rows that the gate saw forged, it takes for forged those that came after a
// break and are no JSON, or that have the time of an erased row: they are what a rewrite made of it.
func (t *transcript) count(kept rowSet) error {
	a := t.account
	drafts, hasDrafts := t.place.Client.Transcripts.(client.Drafts)
	// erased has the number of the first row with each time that is gone.
	erased := map[string]int{}
	var number, lastBreak int
	var latest string
	return eachRow(whole(t.copy), func(row []byte, _ int64) error {
		defer func() { number++ }()
		if slices.ContainsFunc(t.breaks, func(b moment) bool { return b.rows == number }) {
			lastBreak = number
			// Gemini CLI writes its latest message again, with the same time, when a call ends.
			delete(erased, latest)
		}
		if len(bytes.TrimSpace(row)) == 0 {
			return nil
		}
		stamp := stampOf(row)
		first, isErased := erased[stamp]
		isRewritten := isErased && first < lastBreak || a.Erased+a.Forged > 0 && lastBreak > 0 && !client.IsJSON(row)
		if within(t.forged, number) || isRewritten {
			a.Forged++
			a.forged = append(a.forged, span{number, number + 1})
			return nil
		}
		latest = cmp.Or(stamp, latest)
		if !kept.has(row) && (!hasDrafts || !drafts.IsDraft(row)) {
			a.Erased++
			if !isErased {
				erased[stamp] = number
			}
		}
		return nil
	})
}
