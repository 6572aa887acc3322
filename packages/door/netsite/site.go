// Package netsite reads sites, and the rows that are about them. Every door that has
// a server to reach speaks of it in these terms.
package netsite

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Site is a host and port that may be reached, and what must be spoken there.
type Site struct {
	// Host is a lower-case name, "*.suffix" or an IP address without brackets.
	// In a door's row it may also be "*", any public host.
	Host string
	Port uint16
	// Op is [OpTLS], [OpHTTP] or [OpTCP].
	Op policy.Op
	// Path, if set, limits the site to the HTTP requests beneath it. It is
	// percent-encoded and has no final slash. A segment "*" stands for any one.
	Path string
}

// Parse reads "host", "host:port", "*.suffix" or a URL. Only a path's letter case counts.
// A bare host means TLS on port 443, and "http://" plain HTTP on port 80.
func Parse(text string) (Site, error) {
	site, err := parseSite(Fold(text))
	if err != nil {
		return Site{}, fmt.Errorf("the site %q %w", policy.Clip(text), err)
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
	rest, site.Path = cutPath(rest)
	if site.Path != "" && (!isURL || site.Op == OpTCP) {
		return site, errors.New("has a path, so it must start with https:// or http://")
	} else if err := checkSitePath(site.Path); err != nil {
		return site, err
	}
	if strings.Contains(rest, "@") {
		return site, errors.New("has a user name; name the host alone")
	}
	host, port, hasPort := splitPort(rest)
	if hasPort {
		if site.Port, err = policy.ParsePort(port); err != nil {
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

func opForPort(port uint16) policy.Op {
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
		if len(label) > 63 || !policy.ConsistsOf(label, "-_") {
			return "", errors.New("is not a host name")
		}
	}
	// C resolvers read 2130706433, 127.1 and 0x7f.1 as addresses.
	if last := labels[len(labels)-1]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return "", errors.New("is neither a host name nor an address of the form 192.0.2.1")
	}
	return host, nil
}

// String returns the shortest text that [Parse] reads as s.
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
func (s Site) Row() policy.Row {
	host := s.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return policy.Row{Resource: host + ":" + strconv.Itoa(int(s.Port)) + s.Path, Op: s.Op}
}

// Of reads a site's row. It is the inverse of [Site.Row].
func Of(r policy.Row) (Site, error) {
	if r.Op != OpTLS && r.Op != OpHTTP && r.Op != OpTCP {
		return Site{}, fmt.Errorf("the op of a site is tls, http or tcp, not %q", policy.Clip(string(r.Op)))
	}
	authority, path := cutPath(r.Resource)
	host, port, _ := splitPort(lowerASCII(authority))
	number, err := policy.ParsePort(port)
	if err == nil && host != "*" {
		host, err = ParseHost(host)
	}
	if err == nil {
		err = checkSitePath(path)
	}
	if err != nil {
		return Site{}, fmt.Errorf("the site %q %w", policy.Clip(r.Resource), err)
	}
	return Site{Host: host, Port: number, Op: r.Op, Path: path}, nil
}

// ParseBaseURL returns the site of an API's base URL. The error never quotes the
// URL, which may have a password.
func ParseBaseURL(text string) (Site, error) {
	if u, err := url.Parse(text); err == nil && u.User == nil && !strings.ContainsAny(text, "?#* ") && (u.Scheme == "http" || u.Scheme == "https") {
		if site, err := Parse(u.Scheme + "://" + u.Host); err == nil {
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
func (s Site) Touches(row policy.Row) bool {
	granted, err := Of(row)
	granted.Op, granted.Path = s.Op, ""
	return err == nil && row.Subject == "" && granted.Covers(s)
}
