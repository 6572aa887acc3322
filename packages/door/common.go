package door

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// recentEntries is how many lines GET /v0/log returns.
const recentEntries = 256

// addCommonRoutes adds what every node serves.
func (s *server) addCommonRoutes(accepts jsontext.Value, rows wire.DoorPolicy) {
	for op, handler := range map[policy.Op]Handler{
		"hello":   func(context.Context, *Request) (Reply, error) { return JSON(http.StatusOK, s.hello) },
		"policy":  func(context.Context, *Request) (Reply, error) { return JSON(http.StatusOK, rows) },
		"log":     s.serveLog,
		"accepts": func(context.Context, *Request) (Reply, error) { return JSON(http.StatusOK, accepts) },
	} {
		s.contract.Routes = append(s.contract.Routes, contract.Route{Op: op, Method: http.MethodGet, Path: "/v0/" + string(op)})
		s.routes[op] = handler
	}
}

func (s *server) serveLog(_ context.Context, r *Request) (Reply, error) {
	if r.Subject != policy.RoleLauncher {
		return Reply{}, wire.Deny("built-in: log", "only the launcher may read a node's log")
	}
	return JSON(http.StatusOK, struct {
		Entries []audit.Entry `json:"entries"`
	}{s.recent.list()})
}

// record writes an audit line. A node that cannot do so stops.
func (s *server) record(e audit.Entry) error {
	e.Time, e.Role = time.Now(), s.role
	e = e.Masked().Clipped()
	s.recent.add(e)
	err := s.audit(e)
	if err != nil {
		s.stop(err)
	}
	return err
}

// recent keeps the latest entries.
type recent struct {
	mu      sync.Mutex
	entries []audit.Entry
}

func (r *recent) add(e audit.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.entries = append(r.entries[max(0, len(r.entries)+1-recentEntries):], e)
}

func (r *recent) list() []audit.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.entries)
}
