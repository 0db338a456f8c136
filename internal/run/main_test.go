package run

import (
	"testing"

	"github.com/roguard/roguard/internal/lib/testhome"
)

func TestMain(m *testing.M) { testhome.Run(m) }
