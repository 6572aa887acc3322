//go:build unix

package nodes

import (
	"os"
	"syscall"
)

// Become hands this process over to the node's program, with its streams, signals
// and exit status. It returns only if that fails.
func (n Node) Become(args ...string) error {
	return &os.PathError{Op: "exec", Path: n.program, Err: syscall.Exec(n.program, append([]string{n.Exec}, args...), os.Environ())}
}
