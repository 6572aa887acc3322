// Package early has the kernel make a launch's namespaces while the rest of the program
// initialises. Go runs its init as soon as package syscall's, so it must not import os.
package early

import "github.com/sharness-ai/sharness-go/packages/sandbox/headstart"

// End frees what no launch has used.
func End() { headstart.End() }
