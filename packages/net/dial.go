package netdoor

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

const (
	// dialTimeout covers resolving and connecting.
	dialTimeout = 30 * time.Second
	// stagger is how long one address has before the next is tried too (RFC 8305).
	stagger     = 250 * time.Millisecond
	maxAttempts = 16
)

// reach connects to a site, and returns the rows that allow the address it reached.
func reach(ctx context.Context, target Target, grant sitetable.Grant) (net.Conn, sitetable.Grant, *refusal) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	failed := func(err error) *refusal { return unreachable(grant, err) }
	if gateway, ok := gatewayFor(target, grant); ok {
		authority, grant, no := checkForGateway(ctx, target, grant)
		if no != nil {
			return nil, grant, no
		}
		conn, err := gateway.Tunnel(ctx, authority)
		if err != nil {
			return nil, grant, failed(err)
		}
		return conn, grant, nil
	}
	addresses := grant.Addresses()
	if addresses == nil {
		var err error
		if addresses, err = target.Resolve(ctx, grant.Host.String()); err != nil {
			return nil, grant, failed(err)
		} else if len(addresses) == 0 {
			return nil, grant, failed(errors.New("it has no address"))
		}
	}
	addresses, no := reachable(grant, addresses)
	if no != nil {
		return nil, grant, no
	}
	won := race(ctx, target, alternate(addresses), grant.Port)
	if won.err != nil {
		return nil, grant, failed(won.err)
	}
	return won.conn, grant.At(won.addr), nil
}

// alternate takes IPv4 and IPv6 in turn, so that a broken family costs one stagger.
func alternate(addresses []netip.Addr) (order []netip.Addr) {
	var preferred, other []netip.Addr
	for _, addr := range addresses {
		if addr.Is4() == addresses[0].Is4() {
			preferred = append(preferred, addr)
		} else {
			other = append(other, addr)
		}
	}
	for len(order) < min(len(addresses), maxAttempts) {
		if len(preferred) > 0 {
			order, preferred = append(order, preferred[0]), preferred[1:]
		}
		preferred, other = other, preferred
	}
	return order
}

type attempt struct {
	addr netip.Addr
	conn net.Conn
	err  error
}

// race returns the first connection made. The caller ends ctx, and so the others.
func race(ctx context.Context, target Target, addresses []netip.Addr, port uint16) attempt {
	results, decided := make(chan attempt), make(chan struct{})
	defer close(decided)
	var failures []error
	for started := 0; len(failures) < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go func(addr netip.Addr) {
				conn, err := target.Dial(ctx, netip.AddrPortFrom(addr, port))
				select {
				case results <- attempt{addr, conn, err}:
				case <-decided:
					if err == nil {
						conn.Close()
					}
				}
			}(addresses[started])
			started++
			next = time.After(stagger)
		}
		select {
		case a := <-results:
			if a.err == nil {
				return a
			}
			failures = append(failures, a.err)
		case <-next:
		}
	}
	return attempt{err: errors.Join(failures...)}
}
