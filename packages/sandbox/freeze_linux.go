package sandbox

import (
	"errors"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
)

// Freezer stops and continues a command. A frozen one can still be killed.
type Freezer interface {
	Set(frozen bool) error
	// Remove is called once the sandbox is closed.
	Remove()
}

// CanFreeze reports whether the caller has a cgroup in which to make a [Freezer].
func CanFreeze() bool {
	_, ok := cgroup.FreezerParent()
	return ok
}

// Freezer moves an Alone command to a cgroup of its own, beneath the caller's.
func (b *Sandbox) Freezer() (Freezer, error) {
	if !b.command.Alone || b.bare != nil || b.process.Shape.Outlive {
		return nil, errors.New("only a command that dies with its owner, and has no supervisor, can be frozen")
	}
	f, err := cgroup.NewFreezer(b.process.PID)
	if err != nil {
		return nil, err
	}
	return f, nil
}
