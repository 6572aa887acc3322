package startup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/go-json-experiment/json"
)

// maxCommand is the most bytes of a command's line: more than the kernel takes.
const maxCommand = 8 << 20

// Command is what a node asks the launcher to start. It calls a role of
// [Config.Commands] as it would another door, and sends this as one JSON line.
//
// The launcher answers with one byte that carries three pipes, the command's
// standard streams, and later with an [Exit]. Closing the socket kills the command.
type Command struct {
	Args []string `json:"args"`
	// Dir is an absolute path, or "" for where the app started.
	Dir string `json:"dir,omitzero"`
}

// Exit is how a command ended.
type Exit struct {
	Status int `json:"status"`
	// Reason is set if the command did not start, or a cap ended it, and Row names the cap.
	Reason string `json:"reason,omitzero"`
	Row    string `json:"row,omitzero"`
}

// Process is a command that the launcher has been asked to start.
type Process struct {
	Stdin, Stdout, Stderr *os.File
	conn                  *net.UnixConn
}

// Start asks the launcher for a command in the sandbox of a role.
func (n *Node) Start(ctx context.Context, role string, c Command) (*Process, error) {
	line, err := encodeLine(c)
	if err != nil {
		return nil, err
	}
	conn, err := n.Dialer(role)(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	p := &Process{conn: conn.(*net.UnixConn)}
	if _, err = conn.Write(line); err == nil {
		err = p.receiveStreams()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the launcher starts no command as %s: %w", role, err), conn.Close())
	}
	return p, nil
}

// Wait returns when the command and all that it started have ended.
func (p *Process) Wait() (exit Exit, _ error) {
	line, err := bufio.NewReader(io.LimitReader(p.conn, maxReport)).ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &exit)
	}
	return exit, err
}

// Close kills the command if it still runs, and interrupts every other call.
func (p *Process) Close() {
	for _, c := range []io.Closer{p.conn, p.Stdin, p.Stdout, p.Stderr} {
		_ = c.Close() // it may be closed already
	}
}

// ServeCommand is the launcher's half. It hands over and closes the node's ends of
// the three streams, and calls run, whose context ends when the node hangs up.
func ServeCommand(ctx context.Context, conn *net.UnixConn, streams [3]*os.File, run func(context.Context, Command) Exit) error {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	var c Command
	line, err := bufio.NewReader(io.LimitReader(conn, maxCommand)).ReadBytes('\n')
	if err == nil && (json.Unmarshal(line, &c, json.RejectUnknownMembers(true)) != nil || len(c.Args) == 0) {
		err = errors.New("the node's line is not a command")
	}
	if err == nil {
		err = sendStreams(conn, streams)
	}
	for _, f := range streams {
		_ = f.Close()
	}
	if err != nil {
		return err
	}
	go func() {
		_, _ = conn.Read(make([]byte, 1)) // the node has no more to say, so any outcome is the end
		cancel()
	}()
	if line, err = encodeLine(run(ctx, c)); err == nil {
		_, _ = conn.Write(line) // a node that has hung up does not want it
	}
	return err
}
