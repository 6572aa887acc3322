//go:build !linux

package headstart

// Begin does nothing, since this system has no sandbox.
func Begin() {}

// End does nothing.
func End() {}
