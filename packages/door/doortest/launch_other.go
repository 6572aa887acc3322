//go:build !linux

package doortest

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// Launch skips the test.
func Launch(t testing.TB, _ door.Door, _ startup.Config, _ startup.Events) (link *startup.Link, stop func() error) {
	t.Skip("the start-up protocol needs Linux")
	return nil, nil
}
