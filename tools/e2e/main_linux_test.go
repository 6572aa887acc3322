package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// world starts a test that runs beside the others.
func world(t *testing.T) *rig.World {
	t.Helper()
	t.Parallel()
	return rig.New(t)
}
