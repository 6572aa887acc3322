package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// listen opens a server of the host's, and returns its address.
func (s site) listen(network, address string) net.Addr {
	config := net.ListenConfig{}
	if network == "tcp" {
		config = reusing
	}
	l, err := config.Listen(context.Background(), network, address)
	must(s.T, err)
	s.Cleanup(func() { l.Close() })
	return l.Addr()
}

func portOf(a net.Addr) string {
	_, port, _ := net.SplitHostPort(a.String())
	return port
}

func TestServersInsideWork(t *testing.T) {
	eachHost(t, func(s site) {
		for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"tcp", ":0"}, {"unix", "own.sock"}, {"unix", s.Paths.Expand("./own.sock")}, {"unix", "@own"}} {
			s.works(confinement(), "serve", at[0], at[1])
		}
		s.works(confinement(), "rebind")
		s.works(confinement(), "stall")
		s.refuses(confinement(grant("~", read)), "serve", "unix", s.Paths.Expand("~/outside.sock"))
	})
}

func TestHostServersAreClosed(t *testing.T) {
	eachHost(t, func(s site) {
		server := s.listen("tcp", "127.0.0.1:0")
		s.refuses(confinement(), "dial", "tcp", server.String())
		s.refuses(confinement(), "fast-open", portOf(server))
		s.refuses(confinement(), "dial", "unix", s.listen("unix", "@"+s.root).String())
		path := s.listen("unix", s.Paths.Expand("~/agent.sock")).String()
		s.refuses(confinement(), "dial", "unix", path)
		s.works(confinement(grant(path, policy.AccessConnect)), "dial", "unix", path)
		if s.Bare || s.ABI >= spec.ABISockets {
			inWorkspace := s.listen("unix", s.Paths.Expand("./editor.sock")).String()
			s.refuses(confinement(), "dial", "unix", inWorkspace)
			s.refuses(confinement(policy.Mount{Kind: policy.MountScratch, Path: "/tmp", Access: []policy.Access{read, write}}), "move-and-dial", inWorkspace)
		}
		if s.Bare {
			s.refuses(confinement(), "share", server.String())
		}
	})
}

func TestNoDatagramLeaves(t *testing.T) {
	eachHost(t, func(s site) {
		for _, at := range [][2]string{{"udp", "127.0.0.1:0"}, {"unixgram", s.Paths.Expand("~/log.sock")}, {"unixgram", "@" + s.root}} {
			server, err := net.ListenPacket(at[0], at[1])
			must(s.T, err)
			defer server.Close()
			if at[0] == "udp" {
				at[1] = portOf(server.LocalAddr())
			}
			s.works(confinement(), "datagram", at[0], at[1], "inside")
			must(s.T, (&exec.Cmd{Path: Self, Args: []string{actName, "datagram", at[0], at[1], "outside"}}).Run())
			first := make([]byte, 16)
			if n, _, err := server.ReadFrom(first); err != nil || string(first[:n]) != "outside" {
				s.Errorf("%v got %q first: %v", at, first, err)
			}
		}
	})
}

func TestPortsOnly(t *testing.T) {
	eachHost(t, func(s site) {
		listed, other := s.listen("tcp", "127.0.0.1:0"), s.listen("tcp", "127.0.0.1:0")
		c := confinement()
		c.Network = policy.Netns{Kind: policy.NetnsPorts, ConnectTCP: []int{number(portOf(listed))}}
		c.Seccomp = append(c.Seccomp, policy.FilterPortsOnly)
		if unheld := s.bind(c).Unheld(); (len(unheld) > 0) != (s.ABI < spec.ABIPorts) {
			s.Fatalf("unheld: %q", unheld)
		} else if len(unheld) == 0 {
			s.works(c, "dial", "tcp", listed.String())
			s.refuses(c, "dial", "tcp", other.String())
			s.refuses(c, "fast-open", portOf(other))
		}
	})
}

// serveArrivals answers each connection that a supervisor hands over.
func serveArrivals(channel *os.File, answer func(conn *os.File, to string)) {
	to, rights := make([]byte, 64), make([]byte, unix.CmsgSpace(4))
	for fd := spawn.Descriptor(channel); ; {
		n, _, _, _, _ := unix.Recvmsg(fd, to, rights, unix.MSG_CMSG_CLOEXEC)
		if n <= 0 {
			return
		}
		messages, _ := unix.ParseSocketControlMessage(rights)
		fds, _ := unix.ParseUnixRights(&messages[0])
		conn := os.NewFile(uintptr(fds[0]), "arrival")
		answer(conn, string(to[:n]))
		conn.Close()
	}
}

func TestBareDoorsGetTheAddressThatWasMeant(t *testing.T) {
	eachHost(t, func(s site) {
		if !s.Bare {
			testskip.OtherMode(s.T, "with namespaces, a door's listener is an ordinary one")
		}
		port := portOf(s.listen("tcp", "127.0.0.1:0")) // the host's own server there is not the one reached
		c := confinement()
		c.Network.Listeners = []policy.Listener{
			{Face: policy.FaceSites, Network: "tcp", Address: ":" + port},
			{Face: policy.FaceDNS, Network: "tcp", Address: "127.0.0.1:53"},
		}
		for _, act := range [][]string{{"door", "127.1.0.9:" + port}, {"door", "127.0.0.1:" + port}, {"ask"}} {
			box, output := s.start(c, act...)
			go serveArrivals(box.Listeners[0].Socket, func(conn *os.File, to string) { fmt.Fprint(conn, to) })
			go serveArrivals(box.Listeners[1].Socket, func(conn *os.File, _ string) { _, _ = io.CopyN(conn, conn, int64(2+len("question"))) })
			exit, err := box.Wait()
			if text, _ := io.ReadAll(output); err != nil || exit.Code != 0 {
				s.Errorf("%q: %v, %s", act, err, text)
			}
		}
	})
}
