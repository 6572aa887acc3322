package door

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// stallTimeout is how long a peer may stall a body.
	stallTimeout = 5 * time.Second
	drainWait    = 250 * time.Millisecond
	stopWait     = 1500 * time.Millisecond
)

// server is an open node.
type server struct {
	hello    wire.Hello
	contract *contract.Contract
	role     string
	tls      *tls.Config
	http     *http.Server
	routes   map[policy.Op]Handler
	faces    map[policy.Face]Face
	close    func()
	audit    func(audit.Entry) error
	// guard and carried are set in a node that serves other machines.
	guard   *remote.Guard
	carried map[policy.Face]*connListener
	ctx     context.Context
	stop    context.CancelCauseFunc

	recent recent
	// busy is read-locked by each request and face, and locked to wait for them all.
	busy sync.RWMutex
}

// serve starts serving a socket, and closes it when the node stops.
func (s *server) serve(socket Socket) {
	if socket.Face == policy.FaceDoor && socket.Conn != nil {
		go func() { _ = s.http.Serve(tls.NewListener(wire.Once(socket.Conn), s.tls)) }()
		return
	}
	ctx := socket.Context(s.ctx)
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	go func() {
		if s.busy.TryRLock() {
			defer s.busy.RUnlock()
			if err := s.serveFace(ctx, socket); err != nil {
				s.stop(fmt.Errorf("the %s face: %w", socket.Face, err))
			}
		}
	}()
}

func (s *server) serveFace(ctx context.Context, socket Socket) error {
	if socket.Face == policy.FaceDoor && socket.Listener != nil {
		return s.http.Serve(tls.NewListener(socket.Listener, s.tls))
	}
	if face := s.faces[socket.Face]; face != nil {
		return face(ctx, socket)
	}
	return fmt.Errorf("%s does not serve it", s.hello.Name)
}

// wait blocks until the node stops, and gives work in hand a moment to finish.
func (s *server) wait() error {
	<-s.ctx.Done()
	_ = s.http.Close()
	idle := make(chan struct{})
	go func() {
		s.busy.Lock() // for good: nothing may start after this
		close(idle)
	}()
	select {
	case <-idle:
		if s.close != nil {
			s.close()
		}
	case <-time.After(stopWait):
	}
	if err := context.Cause(s.ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
