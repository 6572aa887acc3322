package netdoor

import (
	"errors"
	"net/http"
	"net/netip"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/internal/sniff"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

// site serves a connection whose local address says which site was meant.
func (c *clientConn) site() {
	local, err := netip.ParseAddrPort(c.local.String())
	if err != nil {
		c.refuse(&refusal{status: http.StatusForbidden, reason: "the connection has no IP address", row: defaultDeny})
		return
	}
	host, named := c.addresses.Name(local.Addr().Unmap())
	if !named {
		host = sitetable.HostAt(local.Addr())
	}
	c.grant = c.table.Lookup(host, local.Port())
	switch {
	case !named && !c.grant.Exact() && host.IsLocalhost():
		c.grant = sitetable.Grant{Host: sitetable.Localhost(), Port: local.Port()}
		c.refuse(noRow(c.grant, ""))
	case !named && !c.grant.Exact():
		c.refuse(noRow(c.grant, ""))
	default:
		if no := c.obtain(""); no != nil {
			c.refuse(no)
			return
		}
		c.carry()
	}
}

// carry serves a stream to an allowed site, whichever face it came by.
func (c *clientConn) carry() {
	site := c.grant // admitting narrows it
	no := c.admitEarly()
	if no == nil {
		no = c.detectProtocol()
	}
	if no == nil && c.protocol == netsite.OpTLS {
		no = c.checkHello()
	}
	if no == nil && c.inspects(site, c.protocol) {
		c.inspect(false)
		return
	}
	if no == nil && c.protocol == netsite.OpHTTP {
		c.carryHTTP(false)
		return
	}
	if no == nil && c.protocol == netsite.OpTCP && c.grant.Limited() {
		no = &refusal{status: http.StatusForbidden, reason: "a row limits this site's requests, so it takes only HTTP", row: c.grant.Row()}
	}
	if no == nil {
		no = c.admit(c.protocol)
	}
	if no != nil {
		c.refuse(no)
		return
	}
	c.link.tunnel()
}

// admitEarly opens the way before the client has spoken if any protocol is
// allowed, since in some the server speaks first.
func (c *clientConn) admitEarly() *refusal {
	if !c.opensEarly() {
		return nil
	}
	// The address may be one that only a stricter row reaches.
	if no := c.dial(); no != nil || !c.grant.Speaking(netsite.OpTCP).Allowed() {
		return no
	}
	return c.admit(netsite.OpTCP)
}

// detectProtocol learns the client's protocol. If the way is open it holds back nothing
// while it is unsure, so no protocol stalls.
func (c *clientConn) detectProtocol() *refusal {
	if c.link == nil {
		c.client.SetHeaderDeadline()
		defer c.client.ClearDeadline()
	}
	var held []byte
	for {
		var err error
		if held, err = c.client.Peek(len(held)); err == nil {
			c.protocol = sniff.Protocol(held)
			if c.protocol != "" {
				return nil
			}
			if c.link != nil {
				err = c.link.sendEarly(held)
			}
		}
		if err != nil && c.link != nil {
			c.protocol = netsite.OpTCP
			return nil
		} else if err != nil {
			return c.unreadable("the client's first message", err)
		}
	}
}

func (c *clientConn) checkHello() *refusal {
	name, err := sniff.ServerName(c.client)
	if err != nil {
		return c.unreadable("the TLS hello", err)
	}
	if !c.grant.Host.Answers(name) {
		return misnamed(c.grant, "SNI", name)
	}
	return nil
}

func (c *clientConn) unreadable(what string, err error) *refusal {
	no := &refusal{status: http.StatusBadRequest, reason: what + " is malformed or cut short", row: c.grant.Row()}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		no.status, no.reason = http.StatusRequestTimeout, what+" took more than "+stream.HeaderTimeout.String()
	case errors.Is(err, stream.ErrTooLong):
		no.status, no.reason = http.StatusRequestHeaderFieldsTooLarge, what+" is "+stream.ErrTooLong.Error()
	}
	return no
}
