//go:build !linux

package doortest

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// Launch skips the test.
func Launch(t testing.TB, _ door.Door, _ startup.Config, _ startup.Events) (link *startup.Link, stop func() error) {
	testskip.OtherMode(t, "the start-up protocol needs Linux")
	return nil, nil
}
