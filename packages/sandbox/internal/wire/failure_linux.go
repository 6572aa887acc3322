package wire

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// NamespaceError is an operation that every sandbox with namespaces needs, and this host refuses.
type NamespaceError struct{ Err error }

func (e NamespaceError) Error() string { return e.Err.Error() }

// FUSEError is a host's refusal of a FUSE mount.
type FUSEError struct{ Err error }

func (e FUSEError) Error() string { return e.Err.Error() }

// ExecError is the command's own failure to start.
type ExecError struct{ Errno unix.Errno }

func (e ExecError) Error() string { return e.Errno.Error() }

// Failure returns the message that reports err.
func Failure(err error) Message {
	if e, ok := errors.AsType[ExecError](err); ok {
		return Message{Kind: NotRun, Number: int(e.Errno)}
	}
	switch {
	case errors.As(err, new(NamespaceError)):
		return Message{Kind: NoNamespaces, Text: err.Error()}
	case errors.As(err, new(FUSEError)):
		return Message{Kind: NoFUSE, Text: err.Error()}
	case errors.Is(err, spec.ErrHomeInUse):
		return Message{Kind: HomeInUse}
	}
	return Message{Kind: Failed, Text: err.Error()}
}

// Err returns the error that a [Failure] reports.
func (m Message) Err() error {
	switch m.Kind {
	case NotRun:
		return ExecError{unix.Errno(m.Number)}
	case NoNamespaces:
		return fmt.Errorf("%w: %s", spec.ErrNoNamespaces, m.Text)
	case NoFUSE:
		return fmt.Errorf("%w: %s", spec.ErrNoFUSE, m.Text)
	case HomeInUse:
		return spec.ErrHomeInUse
	default:
		return errors.New(m.Text)
	}
}

// Expect returns the descriptors of the next message, which must be of one kind.
func (c *Conn) Expect(kind Kind) ([]int, error) {
	m, fds, err := c.Receive()
	if err != nil {
		return nil, fmt.Errorf("the sandbox ended while it was being built: %w", err)
	}
	if m.Kind != kind {
		return nil, m.Err()
	}
	return fds, nil
}
