package early

import (
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/sandbox/headstart"
)

func init() { //nolint:gochecknoinits // running before main is its whole purpose
	if verb := firstArgument(); verb == "contain" || verb == "run" {
		headstart.Begin()
	}
}

// firstArgument returns "" if it cannot be read. A launch then starts its sandbox a little later.
func firstArgument() string {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	var line [512]byte
	n, _ := syscall.Read(fd, line[:]) // -1 on failure
	start := 0
	for i, b := range line[:max(n, 0)] {
		if b == 0 && start > 0 {
			return string(line[start:i])
		} else if b == 0 {
			start = i + 1
		}
	}
	return ""
}
