//go:build unix

package door

import (
	"os"
	"syscall"
)

func replaceProcess(program string, args []string) error {
	return &os.PathError{Op: "exec", Path: program, Err: syscall.Exec(program, append([]string{program}, args...), os.Environ())}
}
