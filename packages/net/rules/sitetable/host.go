package sitetable

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Host is one valid host: a lower-case name or an address, never a pattern. It
// is safe in a hint, a header or a terminal. The zero value is no host.
type Host struct {
	text string
	addr netip.Addr
}

// Localhost is the name of the host's own loopback.
func Localhost() Host { return Host{text: "localhost"} }

// ParseHost reads a name, or an address without brackets.
func ParseHost(text string) (Host, bool) {
	if strings.ContainsAny(text, "*[") {
		return Host{}, false
	}
	site, err := netsite.Of(policy.Row{Resource: net.JoinHostPort(text, "1"), Op: netsite.OpTCP})
	if err != nil {
		return Host{}, false
	}
	addr, _ := netip.ParseAddr(site.Host)
	return Host{site.Host, addr}, true
}

// ParseAuthority reads "host" or "host:port", as in a URL. Without a port it returns 0.
func ParseAuthority(text string) (host Host, port uint16, ok bool) {
	name, digits, err := net.SplitHostPort(text)
	if err != nil {
		name, digits, err = net.SplitHostPort(text + ":")
	}
	if err == nil && digits != "" {
		var number uint64
		number, err = strconv.ParseUint(digits, 10, 16)
		port = uint16(number)
		if port == 0 {
			return Host{}, 0, false
		}
	}
	host, ok = ParseHost(name)
	return host, port, ok && err == nil
}

// HostAt returns the host that is written as addr.
func HostAt(addr netip.Addr) Host {
	addr = addr.Unmap().WithZone("")
	return Host{addr.String(), addr}
}

func (h Host) String() string { return h.text }

// IsName is false of an address.
func (h Host) IsName() bool { return h.text != "" && !h.addr.IsValid() }

// IsLocalhost is true of localhost, 127.0.0.1 and ::1, which programs use for one another.
func (h Host) IsLocalhost() bool {
	return h.text == "localhost" || h.text == "127.0.0.1" || h.text == "::1"
}

// Answers reports whether a client that meant h may send name as its SNI or
// Host. Clients send none when they were given an address.
func (h Host) Answers(name string) bool {
	if name == "" {
		return !h.IsName() || h.IsLocalhost()
	}
	if name == h.text {
		return true
	}
	claimed, _, ok := ParseAuthority(name)
	return ok && (claimed == h || claimed.IsLocalhost() && h.IsLocalhost())
}

// Resource returns "host:port".
func (h Host) Resource(port uint16) string { return net.JoinHostPort(h.text, strconv.Itoa(int(port))) }

// Hint returns the flag that grants op on h. With no op it is the port's usual one.
func (h Host) Hint(port uint16, op policy.Op) string {
	site, err := netsite.Parse(h.Resource(port))
	if err != nil {
		return ""
	}
	if op != "" {
		site.Op = op
	}
	return "--sites " + site.String()
}
