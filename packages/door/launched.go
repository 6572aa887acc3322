package door

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// Serve runs the node under a launcher, until it is told to exit.
func (d Door) Serve(files startup.Files) error {
	node, err := startup.Join(files)
	if err != nil {
		return err
	}
	s, err := d.open(context.Background(), host{config: node.Config, audit: node.Audit, ask: node.Ask, dialer: node.Dialer, start: node.Start})
	if err != nil {
		return err
	}
	go func() {
		for {
			socket, err := node.Accept()
			switch {
			case err == nil:
				s.serve(socket)
			case errors.Is(err, net.ErrClosed), errors.Is(err, io.EOF):
				s.stop(nil)
				return
			default:
				s.stop(err)
				return
			}
		}
	}()
	return s.wait()
}
