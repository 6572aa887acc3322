package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestRulesMissingMechanismRefusesTheLaunch(t *testing.T) {
	w := world(t)
	w.Contain("echo started").OK().PrintsOnly("started")
	without := w.On(rig.NoLandlock)
	refused(t, without.Contain("echo started"), "Landlock")
	refused(t, without.Contain("echo started", "--best-effort"), "Landlock")
}
