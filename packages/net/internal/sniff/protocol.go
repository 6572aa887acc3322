// Package sniff tells from a client's first bytes what it speaks and whom it names.
package sniff

import (
	"bytes"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Protocol returns [policy.OpTLS] for a ClientHello, [policy.OpHTTP] for an
// HTTP/1 request line, [policy.OpTCP] for anything else, and "" while more bytes
// could change the answer. By then they have named no SNI and no Host header.
func Protocol(start []byte) policy.Op {
	const handshakeRecord, majorVersion, clientHello = 22, 3, 1
	if len(start) > 0 && start[0] == handshakeRecord {
		switch {
		case len(start) > 1 && start[1] != majorVersion, len(start) > 5 && start[5] != clientHello:
			return netsite.OpTCP
		case len(start) > 5:
			return netsite.OpTLS
		}
		return ""
	}
	line, _, whole := bytes.Cut(start, []byte("\n"))
	method, rest, _ := bytes.Cut(line, []byte(" "))
	switch {
	case len(start) > 0 && !IsToken(method):
		return netsite.OpTCP
	case !whole:
		return ""
	case bytes.Contains(rest, []byte(" HTTP/1.")):
		return netsite.OpHTTP
	}
	return netsite.OpTCP
}

// IsToken reports whether b can be an HTTP method or field name.
func IsToken(b []byte) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"
	return len(b) > 0 && len(bytes.TrimLeft(b, allowed)) == 0
}
