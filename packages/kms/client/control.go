package kmsclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	controlSocket = "kms-control.sock"
	orderTimeout  = 5 * time.Second
)

// ErrNoKMS means that a session has ended, or has no secrets.
var ErrNoKMS = errors.New("no kms is running in that session")

// Order is what the person asks of a running session's kms. The launcher passes it
// on under its own role, so no order yields a clear value.
type Order struct {
	// Op is public, init, destroy or seal_to.
	Op       policy.Op          `json:"op"`
	Secret   string             `json:"secret,omitzero"`
	To       envelope.PublicKey `json:"to,omitzero"`
	Envelope envelope.Envelope  `json:"envelope,omitzero"`
}

// Outcome is the reply to an [Order]: an envelope for seal_to, and otherwise the status.
type Outcome struct {
	Status   Status            `json:"status,omitzero"`
	Envelope envelope.Envelope `json:"envelope,omitzero"`
	Failure  string            `json:"failure,omitzero"`
}

// Send gives an order to the session in a folder.
func (o Order) Send(ctx context.Context, sessionDir string) (out Outcome, err error) {
	conn, err := unixsock.Dial(ctx, filepath.Join(sessionDir, controlSocket))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return out, ErrNoKMS
	} else if err != nil {
		return out, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = json.MarshalWrite(conn, o); err == nil {
		err = json.UnmarshalRead(conn, &out)
	}
	if err != nil {
		return out, fmt.Errorf("the session does not answer: %w", err)
	} else if out.Failure != "" {
		return out, errors.New(out.Failure)
	}
	return out, nil
}

// Control takes orders on a socket in a session's folder, which only the person
// may enter, until stop is called. frozen is reported in each status.
func (c Client) Control(ctx context.Context, sessionDir string, frozen bool) (stop func(), err error) {
	path := filepath.Join(sessionDir, controlSocket)
	listener, err := unixsock.Listen(path)
	if err != nil {
		return nil, err
	}
	stop = func() { _, _ = listener.Close(), os.Remove(path) }
	if err := os.Chmod(path, 0o600); err != nil {
		stop()
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.obey(ctx, conn, frozen)
		}
	}()
	return stop, nil
}

func (c Client) obey(ctx context.Context, conn net.Conn, frozen bool) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(orderTimeout))
	var o Order
	if json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(conn, 2*envelope.MaxBytes)), &o) != nil {
		return
	}
	var out Outcome
	var err error
	switch o.Op {
	case OpPublic:
		out.Status, err = c.Public(ctx)
	case OpInit:
		out.Status, err = c.Init(ctx, o.Envelope)
	case OpDestroy:
		out.Status, err = c.Destroy(ctx, o.Secret)
	case policy.OpSealTo:
		out.Envelope, err = c.SealTo(ctx, o.Secret, o.To)
	default:
		err = errors.New("an order is public, init, destroy or seal_to")
	}
	out.Status.Frozen = frozen
	if err != nil {
		out = Outcome{Failure: err.Error()}
	}
	_ = json.MarshalWrite(conn, out) // the sender sees a failure
}
