package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func only[T any](_ T, err error) error { return err }

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func raw(call uintptr, a, b, c uintptr) error {
	if _, _, errno := unix.Syscall(call, a, b, c); errno != 0 {
		return errno
	}
	return nil
}

func opened(path string, act func(fd int) error) error {
	fd, err := unix.Open(path, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return act(fd)
}

// acts are what a test's command can do. Each takes its arguments from the test.
var acts = map[string]func(a []string) error{
	"read":          func(a []string) error { return only(os.ReadFile(a[0])) },
	"list":          func(a []string) error { return only(os.ReadDir(a[0])) },
	"write":         func(a []string) error { return os.WriteFile(a[0], []byte("new"), 0o644) },
	"truncate":      func(a []string) error { return unix.Truncate(a[0], 1) },
	"open-truncate": func(a []string) error { return only(unix.Open(a[0], unix.O_RDONLY|unix.O_TRUNC, 0)) },
	"openat2-truncate": func(a []string) error {
		return only(unix.Openat2(unix.AT_FDCWD, a[0], &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_TRUNC}))
	},
	"open-neither": func(a []string) error { return only(unix.Open(a[0], unix.O_ACCMODE, 0)) },
	"move-and-dial": func(a []string) error {
		to := os.Getenv("TMPDIR") + "/moved.sock"
		if os.Getenv("TMPDIR") == "" || os.Link(a[0], to) != nil {
			to = a[0]
		}
		return only(net.Dial("unix", to))
	},
	"join-parent": func([]string) error {
		group, err := unix.Getpgid(os.Getppid())
		return errors.Join(err, unix.Setpgid(0, group))
	},
	"chmod":  func(a []string) error { return os.Chmod(a[0], 0o600) },
	"fchmod": func(a []string) error { return opened(a[0], func(fd int) error { return unix.Fchmod(fd, 0o600) }) },
	"chmod-by-proc": func(a []string) error {
		return opened(a[0], func(fd int) error { return os.Chmod("/proc/self/fd/"+strconv.Itoa(fd), 0o600) })
	},
	"chown":  func(a []string) error { return os.Chown(a[0], os.Getuid(), os.Getgid()) },
	"utimes": func(a []string) error { return os.Chtimes(a[0], time.Unix(7, 8), time.Unix(1000, 9)) },
	"xattr":  func(a []string) error { return unix.Setxattr(a[0], "user.test", []byte("value"), 0) },

	"signal": func(a []string) error { return unix.Kill(number(a[0]), unix.SIGCONT) },
	"tgkill": func(a []string) error { return unix.Tgkill(number(a[0]), number(a[0]), unix.SIGCONT) },
	"nice":   func(a []string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(a[0]), 19) },
	"prlimit": func(a []string) error {
		return unix.Prlimit(number(a[0]), unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
	},
	"affinity": func(a []string) error {
		var set unix.CPUSet
		return errors.Join(unix.SchedGetaffinity(0, &set), unix.SchedSetaffinity(number(a[0]), &set))
	},
	"environ": func(a []string) error { return only(os.ReadFile("/proc/" + a[0] + "/environ")) },
	"shm":     func(a []string) error { return only(unix.SysvShmAttach(number(a[0]), 0, 0)) },
	"daemon": func([]string) error {
		attr := &syscall.ProcAttr{Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}}
		return only(syscall.ForkExec("/bin/sh", []string{"sh", "-c", "sleep 100 & sleep 100"}, attr))
	},
	"wait": func([]string) error {
		fmt.Println("waiting")
		time.Sleep(time.Hour)
		return nil
	},

	"exec": func([]string) error { return syscall.Exec("/bin/true", []string{"true"}, nil) },
	"execveat": func([]string) error {
		name, _ := unix.BytePtrFromString("/bin/true")
		args, cwd := []*byte{name, nil}, unix.AT_FDCWD
		_, _, errno := unix.Syscall6(unix.SYS_EXECVEAT, uintptr(cwd), uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&args[0])), 0, 0, 0)
		return errno
	},
	"fork": func([]string) error {
		// Only the child can learn that the folder is missing.
		if _, err := syscall.ForkExec("/bin/true", nil, &syscall.ProcAttr{Dir: "/absent"}); !errors.Is(err, unix.ENOENT) {
			return err
		}
		return nil
	},
	"ptrace": func([]string) error {
		// The kernel's own answer for a process that is not traced.
		if err := unix.PtraceCont(os.Getpid(), 0); !errors.Is(err, unix.ESRCH) {
			return err
		}
		return nil
	},
	"read-memory": func([]string) error {
		b := new([1]byte)
		return only(unix.ProcessVMReadv(os.Getpid(), []unix.Iovec{{Base: &b[0], Len: 1}}, []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(b)), Len: 1}}, 0))
	},
	"filters": func([]string) error {
		// Each blocked goroutine holds a thread, so some are started after the filter.
		for range 8 {
			go func() { _, _ = unix.Poll(nil, 1000) }()
		}
		time.Sleep(50 * time.Millisecond)
		threads, err := filepath.Glob("/proc/self/task/*/status")
		counts := map[string]bool{}
		for _, file := range threads {
			status, _ := os.ReadFile(file)
			counts[string(regexp.MustCompile(`Seccomp_filters:.*`).Find(status))] = true
		}
		if err != nil || len(threads) < 8 || len(counts) != 1 {
			return fmt.Errorf("%d threads have %v: %w", len(threads), counts, err)
		}
		return nil
	},

	"memfd":   func([]string) error { return only(unix.MemfdCreate("code", 0)) },
	"keyring": func([]string) error { return only(unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true)) },
	"uevents": func([]string) error {
		return only(unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_KOBJECT_UEVENT))
	},
	"userns": func([]string) error {
		return only(syscall.ForkExec("/bin/true", []string{"true"}, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}}))
	},
	"openpty": func([]string) error {
		master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil {
			return err
		}
		return errors.Join(unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0), raw(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY))
	},

	"dial":      func(a []string) error { return only(net.Dial(a[0], a[1])) },
	"serve":     serveAndCall,
	"datagram":  sendDatagram,
	"fast-open": fastOpen,
	"rebind":    rebind,
	"share":     sharePort,
	"stall":     stall,
	"door":      callDoor,
	"ask":       askResolver,
}
