//go:build !linux

package spawn

// Process is a child of this one. None is started on this system.
type Process struct{}

// Close does nothing.
func (*Process) Close() {}
