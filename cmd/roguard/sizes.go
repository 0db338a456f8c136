package main

import (
	"errors"
	"math"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/run"

	"github.com/dustin/go-humanize"
)

// A byteCount is a flag's value that is a size.
type byteCount int64

// Anything smaller is most likely a number that lacks its unit.
const minByteCount = 4 << 10

func addMaxLogFlag(cmd *cobra.Command, c *byteCount) {
	*c = run.DefaultMaxLog
	cmd.Flags().Var(c, "max-log", "only count reads once the log is this large, and refuse changes at twice that")
}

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
	if err != nil || bytes < minByteCount || bytes > math.MaxInt64 {
		return errors.New("give a size of at least 4KiB, such as 200MiB or 2GiB")
	}
	*c = byteCount(bytes)
	return nil
}
