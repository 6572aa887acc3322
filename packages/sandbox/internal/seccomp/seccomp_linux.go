// Package seccomp installs the filters that tools/seccomp generates.
package seccomp

import (
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed amd64 arm64
var programs embed.FS

// Program is a filter, ready to install.
type Program []unix.SockFilter

// Join returns one program that refuses whatever the base filter or any of the
// others does. The kernel compiles each program it is given, so one is cheaper
// to install than a stack.
func Join(filters []policy.Filter) (Program, error) {
	names := []string{"terminal"}
	for _, f := range filters {
		if f != policy.FilterBase {
			names = append(names, string(f))
		}
	}
	var joined Program
	for _, name := range names {
		program, err := read(name)
		if err != nil {
			return nil, err
		}
		// Where this program would allow, go on to the next one.
		for i, instruction := range program {
			if instruction.Code == unix.BPF_RET|unix.BPF_K && instruction.K == unix.SECCOMP_RET_ALLOW {
				program[i] = unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(program) - i - 1)}
			}
		}
		joined = append(joined, program...)
	}
	allowlist, err := read("allowlist")
	return append(joined, allowlist...), err
}

func read(name string) (Program, error) {
	data, err := programs.ReadFile(runtime.GOARCH + "/" + name + ".bpf")
	if err != nil {
		return nil, fmt.Errorf("no seccomp filter %q for %s", name, runtime.GOARCH)
	}
	program := make(Program, len(data)/unix.SizeofSockFilter)
	_, err = binary.Decode(data, binary.LittleEndian, program)
	return program, err
}

// Install puts the calling thread under the program. It needs no_new_privs.
func (p Program) Install() error {
	_, err := p.install(0)
	return err
}

// RestrictDoor puts every thread of this process under the list for a bundled door. The kernel
// does that at once, so it does not matter whether Go or the C library started a thread. It needs no_new_privs.
func RestrictDoor() error {
	program, err := read("door")
	if err == nil {
		// Without TSYNC_ESRCH, a failure would be a thread's id and look like success.
		_, err = program.install(unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	}
	return err
}

// Listen is like [Program.Install], and returns the descriptor on which the calls
// arrive that the program hands over.
func (p Program) Listen() (int, error) {
	// Once a call is being answered, a signal must not make the caller repeat it.
	listener, err := p.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) { // before Linux 5.19
		listener, err = p.install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	if errors.Is(err, unix.EBUSY) {
		return -1, errors.New("another supervisor answers this process's system calls already, and the kernel allows only one")
	}
	return listener, err
}

func (p Program) install(flags uintptr) (int, error) {
	prog := unix.SockFprog{Len: uint16(len(p)), Filter: &p[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return -1, fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return int(result), nil
}
