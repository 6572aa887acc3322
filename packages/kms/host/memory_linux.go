package kmshost

import "golang.org/x/sys/unix"

func hasSecretMemory() bool {
	fd, err := unix.MemfdSecret(unix.O_CLOEXEC)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil
}
