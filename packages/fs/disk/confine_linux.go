package disk

import (
	"fmt"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// confine leaves the process plain files and folders beneath these folders: no
// other path, no program to run and, where the kernel can, no new connection.
func confine(folders ...string) error {
	// Best effort would enforce nothing on a kernel without Landlock.
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return fmt.Errorf("serving a real folder needs Landlock, which this kernel does not offer: %w", err)
	}
	const access = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSMakeReg | ll.AccessFSRemoveFile |
		ll.AccessFSReadDir | ll.AccessFSMakeDir | ll.AccessFSRemoveDir
	return landlock.V11.BestEffort().Restrict(landlock.PathAccess(access, folders...))
}
