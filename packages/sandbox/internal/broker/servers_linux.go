package broker

import (
	"bufio"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// servers knows which TCP ports of the host's loopback are the sandbox's own.
type servers struct {
	mu sync.Mutex
	// ports has the inodes of the app's listeners. Some may have been closed.
	ports map[uint16][]uint64
}

// listen refuses to share a port with a server of the host's, whose connections
// SO_REUSEPORT would let the app take.
func (v *servers) listen(s *socket, backlog int) error {
	if localEnd(s.fd).Port() == 0 {
		wildcard := internetAddress(s.family, netip.AddrPortFrom(netip.IPv6Unspecified(), 0))
		if err := wildcard.call(unix.SYS_BIND, s.fd); err != nil {
			return err
		}
	}
	port := localEnd(s.fd).Port()
	v.mu.Lock()
	defer v.mu.Unlock()
	live, ours := v.listeners(port)
	if !ours {
		return unix.EADDRINUSE
	}
	if err := unix.Listen(s.fd, backlog); err != nil {
		return err
	}
	v.ports[port] = append(live, s.inode)
	return nil
}

// own reports whether a connection to the port can only reach the app itself.
func (v *servers) own(port uint16) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ports[port] == nil {
		return false
	}
	live, ours := v.listeners(port)
	return ours && len(live) > 0
}

// listeners returns the sockets that listen on a port now, and whether all are the app's.
func (v *servers) listeners(port uint16) (live []uint64, ours bool) {
	v4, err := listening("/proc/net/tcp", port)
	v6, err6 := listening("/proc/net/tcp6", port)
	if err != nil || err6 != nil && !errors.Is(err6, fs.ErrNotExist) { // absent without IPv6
		return nil, false
	}
	live = append(v4, v6...)
	return live, !slices.ContainsFunc(live, func(inode uint64) bool { return !slices.Contains(v.ports[port], inode) })
}

// listening reads a table of the kernel's as far as it lists listeners, which come first.
func listening(table string, port uint16) (inodes []uint64, err error) {
	f, err := os.Open(table)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	const local, state, inode, listen = 1, 3, 9, "0A"
	lines := bufio.NewScanner(f)
	for lines.Scan(); lines.Scan(); { // past the heading
		fields := strings.Fields(lines.Text())
		if len(fields) <= inode || fields[state] != listen {
			break
		}
		_, hex, _ := strings.Cut(fields[local], ":")
		if at, _ := strconv.ParseUint(hex, 16, 16); at == uint64(port) {
			n, _ := strconv.ParseUint(fields[inode], 10, 64) // else 0, which is nobody's
			inodes = append(inodes, n)
		}
	}
	return inodes, lines.Err()
}
