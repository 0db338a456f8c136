package proc

import (
	"errors"
	"os"

	"github.com/roguard/roguard/audit"
)

// pin fails, because macOS has no pidfd.
func (kernel) pin(int, int64) (*os.File, error) { return nil, errors.ErrUnsupported }

func awaitExit(*os.File) (audit.Exit, bool) { return audit.Exit{}, false }
