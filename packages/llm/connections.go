package llm

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// maxIdle bounds the connections that have no request under way.
const maxIdle = 1024

// idle has those connections, the oldest first. A new one never waits for them: past
// the limit the oldest is closed, as its idle timeout would have it.
type idle struct {
	mu    sync.Mutex
	conns []net.Conn
}

// track is an [http.Server.ConnState].
func (i *idle) track(conn net.Conn, state http.ConnState) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.conns = slices.DeleteFunc(i.conns, func(c net.Conn) bool { return c == conn })
	if state == http.StateNew || state == http.StateIdle {
		i.conns = append(i.conns, conn)
	}
	if len(i.conns) > maxIdle {
		_ = i.conns[0].Close()
		i.conns = slices.Delete(i.conns, 0, 1)
	}
}
