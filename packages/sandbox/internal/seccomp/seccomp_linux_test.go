package seccomp

import (
	"errors"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// under makes a call on a thread of its own, which ends with its filter.
func under(t *testing.T, filters []policy.Filter, call func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the first thread never ends
			defer runtime.UnlockOSThread()
			result <- under(t, filters, call)
			return
		}
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if filters != nil {
			program, failure := Join(filters)
			err = errors.Join(err, failure, program.Install())
		}
		if err != nil {
			t.Error(err)
		}
		result <- call()
	}()
	return <-result
}

func TestRefusals(t *testing.T) {
	null, err := unix.Open("/dev/null", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(null)
	ioctl := func(request uint) func() error { return func() error { return unix.IoctlSetInt(null, request, 0) } }
	for name, c := range map[string]struct {
		filter policy.Filter
		call   func() error
		want   unix.Errno
	}{
		"typing into a terminal":      {policy.FilterBase, ioctl(unix.TIOCSTI), unix.EPERM},
		"the same with high bits set": {policy.FilterBase, ioctl(1<<32 | unix.TIOCSTI), unix.EPERM},
		"a file's flags":              {"bare", ioctl(unix.FS_IOC_SETFLAGS), unix.EOPNOTSUPP},
		"a file's owner":              {"bare-signals", ioctl(unix.SIOCSPGRP), unix.EPERM},
		"a listener of its own": {"bare", func() error {
			allow := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}}
			fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&allow)))
			unix.Close(int(fd))
			return errno
		}, unix.EBUSY},
		"a call that no supervisor answers": {"bare", func() error { return unix.Listen(null, 1) }, unix.ENOSYS},
	} {
		if err := under(t, []policy.Filter{c.filter}, c.call); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if err := under(t, nil, c.call); errors.Is(err, c.want) {
			t.Errorf("%s: %v without the filter too", name, err)
		}
	}
}

func TestUnknownFilter(t *testing.T) {
	if _, err := Join([]policy.Filter{"absent"}); err == nil {
		t.Error("an unknown filter is passed over")
	}
}
