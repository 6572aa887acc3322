package wire

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
)

// SessionEnv names the variable that holds the app's session folder.
const SessionEnv = "SHARNESS_AI_SESSION"

// Endpoint is the first line that `serve` prints: where it listens, and the
// app's PEM files, unless it has an outside identity.
type Endpoint struct {
	// URL is "https://host:port" or "unix:PATH".
	URL  string `json:"url"`
	CA   string `json:"ca,omitzero"`
	Cert string `json:"cert,omitzero"`
	Key  string `json:"key,omitzero"`
}

// AddressFile is where a door that serves alone records its [Endpoint.URL].
func AddressFile(sessionDir, vocabulary string) string {
	return filepath.Join(sessionDir, vocabulary+".url")
}

// Open returns the app's client for a door of the session in dir: through the
// socket <vocabulary>.sock or, for a door that serves alone, its [AddressFile].
func Open(dir, vocabulary string) (*Client, error) {
	address := "unix:" + filepath.Join(dir, vocabulary+".sock")
	if recorded, err := os.ReadFile(AddressFile(dir, vocabulary)); err == nil {
		address = strings.TrimSpace(string(recorded))
	} else if _, err := os.Stat(strings.TrimPrefix(address, "unix:")); err != nil {
		return nil, fmt.Errorf("the session in %s has no %s door", dir, vocabulary)
	}
	self, err := identity.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	dial, err := DialURL(address)
	if err != nil {
		return nil, err
	}
	return NewClient(self, vocabulary, dial)
}

// DialURL returns the dialer for an [Endpoint.URL].
func DialURL(address string) (Dialer, error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		return func(ctx context.Context) (net.Conn, error) { return unixsock.Dial(ctx, path) }, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" || u.Port() == "" {
		return nil, fmt.Errorf("%q is neither https://HOST:PORT nor unix:PATH", address)
	}
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", u.Host) }, nil
}
