package kmshost

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
)

// FromCommand runs a shell command outside any sandbox, and returns what it
// prints. It starts in "/", so that it finds nothing that a workspace configures.
// It can ask on the terminal, and does not get the app's input. No error quotes the
// command or its output.
func FromCommand(command string, env []string) ([]byte, error) {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", append([]string{}, env...), os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("its command cannot be run: %w", err)
	}
	value, readErr := FromReader(out)
	_ = out.Close() // ends a command that would print for ever
	if err := cmd.Wait(); err != nil && !errors.Is(readErr, errTooLong) {
		clear(value)
		return nil, fmt.Errorf("its command failed: %w", err)
	}
	return value, readErr
}

var errTooLong = errors.New("it has more than 32 KiB")

// FromReader reads a value to its end, and drops the line endings that follow it.
func FromReader(r io.Reader) ([]byte, error) {
	const most = envelope.MaxValue + len("\r\n")
	text := make([]byte, most+1) // never grown, so that no copy is left behind
	n, err := io.ReadFull(r, text)
	value := bytes.TrimRight(text[:n], "\r\n")
	switch {
	case n > most || len(value) > envelope.MaxValue:
		err = errTooLong
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
	case len(value) == 0:
		err = errors.New("it is empty")
	default:
		return value, nil
	}
	clear(text)
	return nil, err
}
