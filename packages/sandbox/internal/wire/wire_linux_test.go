package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func pair(t *testing.T) (ours, theirs *Conn) {
	ours, file, err := Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fd, err := unix.Dup(int(file.Fd()))
	if err == nil {
		theirs, err = Open(fd)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return ours, theirs
}

func TestMessagesArriveWholeWithTheirOwnDescriptors(t *testing.T) {
	ours, theirs := pair(t)
	all := []Message{
		{Kind: Mapped},
		{Kind: Build, Count: 2, Spec: &spec.Spec{Args: []string{"", "not \xff UTF-8"}, Terminal: [3]bool{false, true}, Mounts: []spec.Mount{{Path: "/\xfe", Rights: spec.Read}}}},
		{Kind: Start, Count: 1, Files: map[string][]byte{"larger than the socket's buffer": bytes.Repeat([]byte{0, 255}, 1<<20)}},
		{Kind: Exited, Number: -7},
	}
	go func() {
		defer ours.Close()
		for _, m := range all {
			_ = ours.Send(m, make([]int, m.Count)...) // the receiver reports what is missing
		}
	}()
	for i, want := range all {
		got, fds, err := theirs.Receive()
		if err != nil || len(fds) != want.Count || !reflect.DeepEqual(got, want) {
			t.Fatalf("message %d differs: %d descriptors, error %v", i, len(fds), err)
		}
		for _, fd := range fds {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC == 0 {
				t.Errorf("a descriptor would reach the command: flags %d, %v", flags, err)
			}
			unix.Close(fd)
		}
	}
	if _, _, err := theirs.Receive(); !errors.Is(err, io.EOF) || !theirs.PeerGone() {
		t.Errorf("got %v, want the end", err)
	}
}

func TestFailuresKeepTheirKind(t *testing.T) {
	ours, theirs := pair(t)
	for sent, want := range map[error]error{
		fmt.Errorf("mount: %w", fmt.Errorf("%w: %w", spec.ErrNoNamespaces, unix.EPERM)): spec.ErrNoNamespaces,
		fmt.Errorf("%w: %w", spec.ErrNoFUSE, unix.ENODEV):                               spec.ErrNoFUSE,
		fmt.Errorf("mount: %w", spec.ErrHomeInUse):                                      spec.ErrHomeInUse,
		ExecError{unix.ENOENT}:                                                          ExecError{unix.ENOENT},
	} {
		if err := ours.Send(Failure(sent)); err != nil {
			t.Fatal(err)
		}
		if _, err := theirs.Expect(Built); !errors.Is(err, want) || theirs.PeerGone() {
			t.Errorf("%v arrives as %v", sent, err)
		}
	}
}
