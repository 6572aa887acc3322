package tools

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// keepFor is how long a key is used before the kms is asked again. Waking the kms
// takes longer than all the rest of a call.
const keepFor = 10 * time.Second

// key is an API's key.
type key struct {
	name   string
	unwrap func(ctx context.Context, name string) ([]byte, error)

	mu    sync.Mutex
	value string
	since time.Time
}

func (k *key) get(ctx context.Context) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value != "" && time.Since(k.since) < keepFor {
		return k.value, nil
	}
	k.value = ""
	value, err := k.unwrap(ctx, k.name)
	defer clear(value)
	failure := wire.Verdict{Allowed: true, Status: http.StatusBadGateway}
	switch {
	case err != nil:
		failure.Reason = "the kms did not give " + k.name + ": " + err.Error()
	case len(value) == 0 || bytes.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }):
		failure.Reason = k.name + " is empty, or has a character that no header can carry"
	default:
		k.value, k.since = string(value), time.Now()
		return k.value, nil
	}
	return "", failure
}

func (k *key) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.value = ""
}

// minMasked is the length from which a key is looked for. A shorter one would be
// found where it is no echo.
const minMasked = 12

// masked turns each byte of a key that the upstream echoes into "*". It holds back
// only a tail that could begin the key, so never the line break that ends an event.
type masked struct {
	from   io.Reader
	secret []byte
	// text[:ready] can be read.
	text  []byte
	ready int
	err   error
}

func (m *masked) Read(p []byte) (int, error) {
	if len(m.secret) < minMasked || len(p) == 0 {
		return m.from.Read(p)
	}
	for m.ready == 0 && m.err == nil {
		var n int
		n, m.err = m.from.Read(p)
		m.text = append(m.text, p[:n]...)
		if bytes.Contains(m.text, m.secret) {
			m.text = bytes.ReplaceAll(m.text, m.secret, bytes.Repeat([]byte("*"), len(m.secret)))
		}
		m.ready = max(len(m.text)-len(m.secret)+1, 0)
		for m.ready < len(m.text) && (m.err != nil || !bytes.HasPrefix(m.secret, m.text[m.ready:])) {
			m.ready++
		}
	}
	if m.ready == 0 {
		return 0, m.err
	}
	n := copy(p, m.text[:m.ready])
	m.text, m.ready = m.text[n:], m.ready-n
	return n, nil
}
