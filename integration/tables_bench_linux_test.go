package integration

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A table has a column for each stage, of which the first is native.
type table struct{ walls, cpus string }

func newTable(title string, stages []*stage) *table {
	titles := []string{title}
	for _, s := range stages {
		titles = append(titles, s.place.name)
	}
	head := "| " + strings.Join(titles, " | ") + " |\n" + strings.Repeat("|---", len(titles)) + "|\n"
	return &table{head, head}
}

// A unit is a way to show a median time, given native's.
type unit func(median, native time.Duration) string

func asMultiple(median, native time.Duration) string {
	return fmt.Sprintf("%.3g", median.Seconds()/native.Seconds())
}

func asMilliseconds(median, _ time.Duration) string {
	return fmt.Sprintf("%.0f ms", median.Seconds()*1000)
}

func asRate(median, _ time.Duration) string { return fmt.Sprintf("%.0f/s", 1/median.Seconds()) }

// add takes each stage's timings, the unit for native's, and the unit for the others'.
func (t *table) add(row string, timings [][]timing, first, others unit) {
	t.walls += "| " + row + " |"
	t.cpus += "| " + row + " |"
	native := quartile(timings[0], 2)
	for i, samples := range timings {
		show := others
		if i == 0 {
			show = first
		}
		median := quartile(samples, 2)
		spread := (quartile(samples, 3) - quartile(samples, 1)).Seconds() / 2 / median.Seconds()
		t.walls += fmt.Sprintf(" %s ±%.0f%% |", show(median, native), 100*spread)
		var cpu time.Duration
		for _, sample := range samples {
			cpu += sample.cpu
		}
		t.cpus += fmt.Sprintf(" %d ms |", cpu.Milliseconds()/int64(len(samples)))
	}
	t.walls += "\n"
	t.cpus += "\n"
}

// quartile interpolates, so that it means something for few samples too.
func quartile(samples []timing, quarters int) time.Duration {
	var walls []time.Duration
	for _, sample := range samples {
		walls = append(walls, sample.wall)
	}
	slices.Sort(walls)
	at := (len(walls) - 1) * quarters
	below, above := walls[at/4], walls[(at+3)/4]
	return below + (above-below)*time.Duration(at%4)/4
}

func (t *table) String() string {
	return "\nWall time: the median, as a multiple of native, ± half the range of the middle half.\n\n" + t.walls +
		"\nCPU time of the whole machine: the mean.\n\n" + t.cpus
}
