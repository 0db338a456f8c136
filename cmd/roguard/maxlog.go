package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/size"
	"github.com/roguard/roguard/mount"
)

// A logCap is the value of --max-log.
type logCap int64

// Anything smaller is most likely a number that lacks its unit.
const minLogCap = 4 << 10

func (c *logCap) addTo(cmd *cobra.Command) {
	*c = mount.DefaultMaxLog
	cmd.Flags().Var(c, "max-log", "only count reads once the log is this large, and refuse changes at twice that")
}

func (c *logCap) String() string { return size.Format(int64(*c)) }
func (*logCap) Type() string     { return "SIZE" }

func (c *logCap) Set(value string) error {
	bytes, ok := size.Parse(value)
	if !ok || bytes < minLogCap {
		return errors.New("give a size of at least 4KiB, such as 200MiB or 2GiB")
	}
	*c = logCap(bytes)
	return nil
}
