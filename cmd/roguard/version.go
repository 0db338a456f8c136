package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// `git archive` fills in commit, as .gitattributes asks. `make dist` sets both when it builds a checkout.
var (
	commit = "$Format:%ct %H %(describe:tags,match=v[0-9]*)$"
	// state says how far the source is known to be that commit's.
	state = "+archive"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version of the source that this program was built from",
		Example: "  roguard version",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return printLines(versionLine()) },
	}
}

func versionLine() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return fmt.Sprintf("roguard %s %s %s/%s", version(commit, state, recorded), runtime.Version(), runtime.GOOS,
		runtime.GOARCH)
}

// version prefers commit to what Go recorded, which for an unpacked archive is about whatever repository lies
// around it.
func version(commit, state, recorded string) string {
	date, rest, _ := strings.Cut(commit, " ")
	hash, described, _ := strings.Cut(rest, " ")
	seconds, err := strconv.ParseInt(date, 10, 64)
	switch {
	case err == nil && strings.HasPrefix(described, "v"):
		return described + state
	case err == nil:
		return fmt.Sprintf("v0.0.0-%s-%.12s%s", time.Unix(seconds, 0).UTC().Format("20060102150405"), hash, state)
	case strings.HasPrefix(recorded, "v"):
		return recorded
	}
	return "unknown"
}
