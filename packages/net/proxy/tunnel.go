package proxy

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
)

const maxHead = 16 << 10

func (g *gateway) Forwarder(ctx context.Context) (conn net.Conn, err error) {
	if g.at.Host == "" {
		return nil, errors.New("no row names a proxy")
	}
	dialer, address := &net.Dialer{Resolver: g.Resolver}, g.at.Row().Resource
	if g.at.Op == netsite.OpTLS {
		conn, err = (&tls.Dialer{NetDialer: dialer, Config: &tls.Config{RootCAs: g.roots()}}).DialContext(ctx, "tcp", address)
	} else {
		conn, err = dialer.DialContext(ctx, "tcp", address)
	}
	if err != nil {
		return nil, fmt.Errorf("the proxy: %w", err)
	}
	return conn, nil
}

// Credentials asks the kms each time. The secret is "user:password", or a URL that
// has them, as HTTPS_PROXY does.
func (g *gateway) Credentials(ctx context.Context) (*url.Userinfo, error) {
	if g.secretName == "" {
		return nil, nil
	} else if g.secret == nil {
		return nil, fmt.Errorf("the door has no kms to ask for %s", g.secretName)
	}
	value, err := g.secret(ctx, g.secretName)
	if err != nil {
		return nil, fmt.Errorf("the kms did not give %s: %w", g.secretName, err)
	}
	defer clear(value)
	text := string(value)
	if !strings.Contains(text, "://") && strings.HasSuffix(strings.TrimSuffix(text, "/"), "@"+g.at.Row().Resource) {
		text = "http://" + text
	}
	if u, err := url.Parse(text); err == nil && u.User != nil {
		return u.User, nil
	} else if user, password, ok := strings.Cut(text, ":"); ok && !strings.HasPrefix(password, "//") {
		return url.UserPassword(user, password), nil
	}
	return nil, fmt.Errorf("%s is neither user:password nor a URL that has them", g.secretName)
}

func (g *gateway) Tunnel(ctx context.Context, authority string) (net.Conn, error) {
	user, err := g.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	head := "CONNECT " + authority + " HTTP/1.1\r\nHost: " + authority + "\r\n"
	if user != nil {
		password, _ := user.Password()
		head += "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
	}
	conn, err := g.Forwarder(ctx)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	if _, err = io.WriteString(conn, head+"\r\n"); err == nil {
		err = readAnswer(conn)
	}
	if !unwatch() {
		err = fmt.Errorf("the proxy did not answer: %w", ctx.Err())
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// readAnswer takes a byte at a time, so that what the site says first stays in the
// socket. Its errors quote nothing: a proxy's page may echo the credentials.
func readAnswer(conn io.Reader) error {
	var head []byte
	for next := make([]byte, 1); !bytes.HasSuffix(head, []byte("\n\r\n")) && !bytes.HasSuffix(head, []byte("\n\n")); head = append(head, next...) {
		if _, err := io.ReadFull(conn, next); err != nil || len(head) == maxHead {
			return errors.New("the proxy's answer is cut short or too long")
		}
	}
	answer, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), nil) //nolint:bodyclose // only the head was parsed
	switch {
	case err != nil:
		return errors.New("the proxy's answer is not HTTP")
	case answer.StatusCode/100 != 2:
		return fmt.Errorf("the proxy answered %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	return nil
}
