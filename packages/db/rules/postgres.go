package dbrules

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Postgres is what a server's URL says that others than its door must know.
type Postgres struct {
	Site netsite.Site
	// Roots is the file of sslrootcert, if it names one.
	Roots string
	// Mode is the sslmode in force. Where the URL has none, that is verify-full for another machine.
	Mode string
	// Verified says that the server's certificate is checked.
	Verified bool
}

// ParsePostgres reads postgres://USER@HOST:PORT/DATABASE. An error does not quote
// the text, which may hold a password.
func ParsePostgres(text string) (p Postgres, _ error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.User.Username() == "" || u.Hostname() == "" || u.Fragment != "" {
		return p, errors.New("a server is written as postgres://USER@HOST:PORT/DATABASE")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if _, has := u.User.Password(); has || query.Has("password") {
		return p, errors.New("the URL holds a password, which the app could read; put it in a secret, such as PGPASSWORD")
	}
	for key, values := range query {
		if len(values) > 1 || !slices.Contains([]string{"sslmode", "sslrootcert", "channel_binding", "search_path"}, key) {
			err = errors.ErrUnsupported
		}
	}
	if err != nil {
		return p, errors.New("the URL may have sslmode, sslrootcert, channel_binding and search_path, once each")
	}
	mode, modes := query.Get("sslmode"), []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}
	if mode != "" && !slices.Contains(modes, mode) {
		return p, fmt.Errorf("sslmode is one of %s", strings.Join(modes, ", "))
	}
	if query.Has("channel_binding") && !slices.Contains([]string{"disable", "prefer", "require"}, query.Get("channel_binding")) {
		return p, errors.New("channel_binding is one of disable, prefer, require")
	}
	roots := query.Get("sslrootcert")
	if roots != "" && roots != "system" {
		if policy.CheckAbsolute(roots) != nil {
			return p, errors.New(`sslrootcert is "system" or an absolute path`)
		}
		p.Roots = roots
	}
	switch {
	case roots == "system", mode == "" && (roots != "" || !IsLoopback(u.Hostname())):
		p.Mode = "verify-full"
	default:
		p.Mode = cmp.Or(mode, "prefer")
	}
	p.Verified = strings.HasPrefix(p.Mode, "verify-") || roots != "" && mode == "require"
	p.Site, err = netsite.Parse(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "5432")))
	p.Site.Op = netsite.OpTCP
	if err != nil || strings.Contains(p.Site.Host, "*") {
		return p, errors.New("the URL must name one host, and a port from 1 to 65535")
	}
	return p, nil
}

// IsLoopback reports whether a host's name or address is this machine's own.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
