package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

func TestTrialNoticesAGuardThatDoesNotWork(t *testing.T) {
	t.Setenv("HOME", "") // newTrial sets it
	refusal := audit.Event{Op: audit.OpWrite, Path: refusedFile, Decision: audit.Deny}
	for want, events := range map[string][]audit.Event{
		"the refused write is not in the log": nil,
		"the allowed write is not in the log": {refusal},
	} {
		trial, err := newTrial(t.TempDir(), audit.TierMount)
		require.NoError(t, err)
		header := audit.Header{Dir: trial.project, Mountpoint: trial.project, Tier: trial.tier}
		log, err := audit.Create(trial.config.RunDir, header)
		require.NoError(t, err)
		for _, e := range events {
			require.NoError(t, log.Record(&e))
		}
		seal, err := log.Seal(nil)
		require.NoError(t, err)
		require.ErrorContains(t, trial.check(seal), "allow did not reach the disk")

		argv := trial.writer()
		require.NoError(t, exec.CommandContext(t.Context(), argv[0], argv[1:]...).Run())
		require.ErrorContains(t, trial.check(seal), "forbid reached the disk")

		require.NoError(t, os.Truncate(filepath.Join(trial.project, refusedFile), 0))
		require.EqualError(t, trial.check(seal), want)
		require.ErrorContains(t, trial.check("another"), "seal")

		name := filepath.Join(trial.config.RunDir, audit.LogName)
		info, err := os.Stat(name)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(name, info.Size()-2))
		assert.ErrorContains(t, trial.check(seal), "does not verify")
	}
}
