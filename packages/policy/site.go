package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Site is a host and port that may be reached, and what must be spoken there.
type Site struct {
	// Host is a lower-case name, "*.suffix" or an IP address without brackets.
	// In a door's row it may also be "*", any public host.
	Host string
	Port uint16
	// Op is [OpTLS], [OpHTTP] or [OpTCP].
	Op Op
	// Path, if set, limits the site to the HTTP requests beneath it. It is
	// percent-encoded and has no final slash. A segment "*" stands for any one.
	Path string
}

// ParseSite reads "host", "host:port", "*.suffix" or a URL. Only a path's letter case counts.
// A bare host means TLS on port 443, and "http://" plain HTTP on port 80.
func ParseSite(text string) (Site, error) {
	site, err := parseSite(FoldSite(text))
	if err != nil {
		return Site{}, fmt.Errorf("the site %q %w", Clip(text), err)
	}
	return site, nil
}

func parseSite(text string) (site Site, err error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		scheme, rest = "https", text
	}
	switch scheme {
	case "https", "wss":
		site = Site{Port: 443, Op: OpTLS}
	case "http", "ws":
		site = Site{Port: 80, Op: OpHTTP}
	case "ssh":
		site = Site{Port: 22, Op: OpTCP}
	default:
		return site, errors.New("has an unknown scheme; write host:port")
	}
	if strings.ContainsAny(rest, "?#") {
		return site, errors.New("has a query or a fragment; a row ends with its path")
	}
	if rest, site.Path = cutPath(rest); site.Path != "" && (!isURL || site.Op == OpTCP) {
		return site, errors.New("has a path, so it must start with https:// or http://")
	} else if err := checkSitePath(site.Path); err != nil {
		return site, err
	}
	if strings.Contains(rest, "@") {
		return site, errors.New("has a user name; name the host alone")
	}
	host, port, hasPort := splitPort(rest)
	if hasPort {
		if site.Port, err = ParsePort(port); err != nil {
			return site, err
		}
		if !isURL {
			site.Op = opForPort(site.Port)
		}
	}
	site.Host, err = ParseHost(host)
	return site, err
}

// lowerASCII leaves other letters alone: Unicode lower-cases some of them to ASCII.
func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, s)
}

func opForPort(port uint16) Op {
	switch port {
	case 443:
		return OpTLS
	case 80:
		return OpHTTP
	}
	return OpTCP
}

func splitPort(s string) (host, port string, ok bool) {
	colon := strings.LastIndexByte(s, ':')
	if colon < 0 || strings.HasSuffix(s, "]") {
		return s, "", false
	}
	return s[:colon], s[colon+1:], true
}

// ParsePort reads a number from 1 to 65535.
func ParsePort(s string) (uint16, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("needs a port from 1 to 65535")
	}
	return uint16(port), nil
}

// ParseHost reads a lower-case host, as a [Site] has it.
func ParseHost(host string) (string, error) {
	if inner, ok := strings.CutPrefix(host, "["); ok {
		addr, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
		if err != nil || addr.Zone() != "" || !strings.HasSuffix(inner, "]") {
			return "", errors.New("has no valid IPv6 address in its brackets")
		}
		return addr.Unmap().String(), nil
	}
	if addr, err := netip.ParseAddr(host); err == nil && addr.Is4() {
		return host, nil
	}
	host = strings.TrimSuffix(host, ".")
	name := strings.TrimPrefix(host, "*.")
	switch {
	case strings.Contains(name, "*"):
		return "", errors.New(`may have a wildcard only at its start, as in "*.example.com"`)
	case strings.Contains(name, ":"):
		return "", errors.New(`needs brackets around an IPv6 address, as in "[::1]:8080"`)
	case strings.ContainsFunc(name, func(r rune) bool { return r > 127 }):
		return "", errors.New("has characters outside ASCII; write its xn-- form")
	case len(name) > 253:
		return "", errors.New("is longer than 253 characters")
	}
	labels := strings.Split(name, ".")
	for _, label := range labels {
		if len(label) > 63 || !ConsistsOf(label, "-_") {
			return "", errors.New("is not a host name")
		}
	}
	// C resolvers read 2130706433, 127.1 and 0x7f.1 as addresses.
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return "", errors.New("is neither a host name nor an address of the form 192.0.2.1")
	}
	return host, nil
}

// String returns the shortest text that [ParseSite] reads as s.
func (s Site) String() string {
	authority, _ := cutPath(s.Row().Resource)
	host, _, _ := splitPort(authority)
	switch {
	case s.Op == OpTLS && s.Port == 443 && s.Path != "":
		return "https://" + host + s.Path
	case s.Op == OpTLS && s.Port == 443:
		return host
	case s.Op == OpHTTP && s.Port == 80:
		return "http://" + host + s.Path
	case s.Op == OpTLS:
		return "https://" + s.Row().Resource
	case s.Op == OpHTTP:
		return "http://" + s.Row().Resource
	case opForPort(s.Port) != OpTCP:
		return "ssh://" + s.Row().Resource
	}
	return s.Row().Resource
}

// Row returns the net door's row for s: the resource is "host:port" and any path.
func (s Site) Row() Row {
	host := s.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return Row{Resource: host + ":" + strconv.Itoa(int(s.Port)) + s.Path, Op: s.Op}
}

// Site reads a net door's row. It is the inverse of [Site.Row].
func (r Row) Site() (Site, error) {
	if r.Op != OpTLS && r.Op != OpHTTP && r.Op != OpTCP {
		return Site{}, fmt.Errorf("the op of a site is tls, http or tcp, not %q", Clip(string(r.Op)))
	}
	authority, path := cutPath(r.Resource)
	host, port, _ := splitPort(lowerASCII(authority))
	number, err := ParsePort(port)
	if err == nil && host != "*" {
		host, err = ParseHost(host)
	}
	if err == nil {
		err = checkSitePath(path)
	}
	if err != nil {
		return Site{}, fmt.Errorf("the site %q %w", Clip(r.Resource), err)
	}
	return Site{Host: host, Port: number, Op: r.Op, Path: path}, nil
}

func checkPort(port int) error {
	if port < 1 || port > 65535 {
		return fmt.Errorf("%d is not a port from 1 to 65535", port)
	}
	return nil
}

// CheckAddress accepts an IP address without a zone.
func CheckAddress(text string) error {
	if addr, err := netip.ParseAddr(text); err != nil || addr.Zone() != "" {
		return fmt.Errorf("%q is not an IP address", Clip(text))
	}
	return nil
}

// ParseBaseURL returns the site of an API's base URL. The error never quotes the
// URL, which may have a password.
func ParseBaseURL(text string) (Site, error) {
	if u, err := url.Parse(text); err == nil && u.User == nil && !strings.ContainsAny(text, "?#* ") && (u.Scheme == "http" || u.Scheme == "https") {
		if site, err := ParseSite(u.Scheme + "://" + u.Host); err == nil {
			return site, nil
		}
	}
	return Site{}, errors.New("a base URL is http:// or https://, a host and perhaps a path, with no user name or query")
}

// Covers reports whether s is written so as to include all of other. It compares
// spellings: that a wildcard reaches only public addresses is for the door to hold.
func (s Site) Covers(other Site) bool {
	suffix, wildcard := strings.CutPrefix(s.Host, "*")
	return (s.Host == other.Host || wildcard && strings.HasSuffix(other.Host, suffix) && other.Host != "localhost") &&
		s.Port == other.Port && (s.Op == other.Op || s.Op == OpTCP) && s.CoversPath(other.Path)
}

// Touches reports whether one of the app's rows lets it send anything to the server of s.
func (s Site) Touches(row Row) bool {
	granted, err := row.Site()
	granted.Op, granted.Path = s.Op, ""
	return err == nil && row.Subject == "" && granted.Covers(s)
}
