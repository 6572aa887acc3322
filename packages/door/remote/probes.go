package remote

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
)

// ServeProbes answers GET /livez and GET /readyz in plain HTTP, to anyone, with a
// status and nothing else. With no address it serves nothing.
func ServeProbes(address string, ready func() bool) (stop func(), _ error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the probes: %w", err)
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch path := r.URL.Path; {
			case r.Method != http.MethodGet || path != "/livez" && path != "/readyz":
				w.WriteHeader(http.StatusNotFound)
			case path == "/readyz" && !ready():
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}),
		ReadTimeout: stallTimeout, WriteTimeout: stallTimeout, MaxHeaderBytes: 4 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	server.SetKeepAlivesEnabled(false)
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }, nil
}
