package main

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// This file has the types of the flags' values.

// A duration is a flag's value that is more than nothing. It knows days, too.
type duration time.Duration

func (*duration) Type() string { return "DURATION" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return strings.Replace(time.Duration(*d).String(), "m0s", "m", 1)
}

func (d *duration) Set(value string) error {
	parsed, err := time.ParseDuration(value)
	if number, inDays := strings.CutSuffix(value, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		parsed = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || parsed <= 0 {
		return errors.New("give a length of time with its unit, such as 90s, 45m, 8h or 30d")
	}
	*d = duration(parsed)
	return nil
}

// A moment is a flag's value that is in the past.
type moment struct{ time.Time }

func (*moment) Type() string { return "WHEN" }

func (m *moment) String() string {
	if m.IsZero() {
		return "0"
	}
	return m.Format(time.RFC3339)
}

func (m *moment) Set(value string) (err error) {
	m.Time, err = parseMoment(value, time.Now())
	return err
}

// parseMoment takes a time of day for the last one that has been.
func parseMoment(value string, now time.Time) (time.Time, error) {
	var ago duration
	if ago.Set(value) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, value); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(),
				clock.Nanosecond(), now.Location())
			if at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return at, nil
		}
	}
	for _, layout := range []string{
		time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if at, err := time.ParseInLocation(layout, value, now.Location()); err == nil && at.After(now) {
			return time.Time{}, errors.New("that is in the future; give a time that has been")
		} else if err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("give how long ago, such as 10m or 8h, " +
		`or a time, such as 22:00 or "2026-03-01 22:00"`)
}

// A byteCount is a flag's value that is a size.
type byteCount int64

// Anything smaller is most likely a number that lacks its unit.
const minByteCount = 4 << 10

func (c *byteCount) String() string {
	if *c == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*c))
}

func (*byteCount) Type() string { return "SIZE" }

// bareUnit finds a unit such as the G of 1G, which counts in 1024s, as it does for du.
var bareUnit = regexp.MustCompile(`(?i)[kmgt]$`)

func (c *byteCount) Set(value string) error {
	bytes, err := humanize.ParseBytes(bareUnit.ReplaceAllString(value, "${0}iB"))
	// The library takes a comma for a separator of thousands, and so would read 1,5G as 15G.
	if err != nil || strings.Contains(value, ",") || bytes < minByteCount || bytes > math.MaxInt64 {
		return errors.New("give a size of at least 4KiB, such as 200MiB or 2GiB")
	}
	*c = byteCount(bytes)
	return nil
}

// turns is the value of --max-turns.
type turns int

func (t *turns) String() string { return strconv.Itoa(int(*t)) }
func (*turns) Type() string     { return "N" }

func (t *turns) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return errors.New("give a whole number, 1 or more")
	}
	*t = turns(n)
	return nil
}

// A choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value string
	words []string
}

func newChoice(words ...string) choice { return choice{words[0], words} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.words, value) {
		return errors.New("use " + strings.Join(c.words, " or "))
	}
	c.value = value
	return nil
}

// A level is the value of --fail-on.
type level string

const (
	failNever     level = "never"
	failOnFailed  level = "failed"
	failOnReview  level = "review"
	failOnBlocked level = "blocked"
)

func (l *level) String() string { return string(*l) }
func (*level) Type() string     { return "LEVEL" }

func (l *level) Set(value string) error {
	if !slices.Contains([]level{failNever, failOnFailed, failOnReview, failOnBlocked}, level(value)) {
		return errors.New("use never, failed, review or blocked")
	}
	*l = level(value)
	return nil
}
