//go:build unix

package nethost

import "syscall"

const noFollow = syscall.O_NOFOLLOW
