package wire

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// known are the errors that keep their identity in a message, numbered from 1.
var known = []error{spec.ErrNoNamespaces, spec.ErrNoFUSE, spec.ErrHomeInUse}

// ExecError is the command's own failure to start.
type ExecError struct{ Errno unix.Errno }

func (e ExecError) Error() string { return e.Errno.Error() }

// Failure returns the message that reports err.
func Failure(err error) Message {
	if e, ok := errors.AsType[ExecError](err); ok {
		return Message{Kind: NotRun, Number: int(e.Errno)}
	}
	for i, kind := range known {
		if errors.Is(err, kind) { // its text goes first, wherever err has it
			return Message{Kind: Failed, Number: i + 1, Text: strings.Replace(err.Error(), kind.Error()+": ", "", 1)}
		}
	}
	return Message{Kind: Failed, Text: err.Error()}
}

// Err returns the error that a [Failure] reports.
func (m Message) Err() error {
	switch {
	case m.Kind == NotRun:
		return ExecError{unix.Errno(m.Number)}
	case m.Kind != Failed || m.Number < 1 || m.Number > len(known):
		return errors.New(m.Text)
	case errors.Is(known[m.Number-1], spec.ErrHomeInUse):
		return spec.ErrHomeInUse
	}
	return fmt.Errorf("%w: %s", known[m.Number-1], m.Text)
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
