package proxy

import (
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// exemption is an entry of NO_PROXY, read as curl reads one: "*", an address, a
// range, or a name with all that lies below it. Any but a range may have a port.
type exemption struct {
	name      string
	addresses netip.Prefix
	port      string
}

func parseExemption(entry string) (e exemption) {
	if host, port, err := net.SplitHostPort(entry); err == nil {
		entry, e.port = host, port
	}
	if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		e.addresses = netip.PrefixFrom(addr, addr.BitLen())
	} else if e.addresses, err = netip.ParsePrefix(entry); err != nil {
		e.name = strings.Trim(strings.TrimPrefix(strings.ToLower(entry), "*."), ".")
	}
	return e
}

// covers resolves nothing: a range bears only on an address that the policy gives.
func (e exemption) covers(host string, address netip.Addr, port uint16) bool {
	if e.port != "" && e.port != strconv.Itoa(int(port)) {
		return false
	}
	named := host != address.String() && (host == e.name || strings.HasSuffix(host, "."+e.name))
	return named || e.name == "*" || e.addresses.Contains(address)
}
