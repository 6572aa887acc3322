// Package headstart starts a sandbox's first process before the program knows what
// it will run. It waits only for package syscall, so the init function of a package
// that imports no more than these two runs ahead of most others.
package headstart

import "github.com/sharness-ai/sharness-go/packages/sandbox/internal/birth"

// Begin returns at once. The first sandbox with this process's own standard streams
// takes the process, if it suits. From then on, this process's timers may fire 0.4 ms late.
func Begin() { birth.Prepare() }

// End ends the process, unless a sandbox has taken it.
func End() { birth.Discard() }
