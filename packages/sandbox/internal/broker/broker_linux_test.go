package broker

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// passed is the error of a call that the broker lets through on a socket that does not exist.
// Nothing can be sent, whatever the broker decides.
const passed = unix.EBADF

func absent(kind int) *socket { return &socket{fd: -1, family: unix.AF_INET, kind: kind} }

func brokerFor(network policy.Netns) *Broker { return New(&spec.Spec{Network: network}, nil) }

func tcpSocket(t *testing.T) *socket {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unix.Close(fd) })
	inode, err := inodeOf(fd)
	if err != nil {
		t.Fatal(err)
	}
	return &socket{fd: fd, inode: inode, family: unix.AF_INET, kind: unix.SOCK_STREAM}
}

func TestEachNetworkJudgesAnAddress(t *testing.T) {
	private := policy.Netns{Kind: policy.NetnsPrivate}
	ports := policy.Netns{Kind: policy.NetnsPorts, ConnectTCP: []int{443}}
	host := policy.Netns{Kind: policy.NetnsHost}
	connect, bind := (*Broker).connectTCP, (*Broker).bindInternet
	for name, c := range map[string]struct {
		network policy.Netns
		call    func(*Broker, *socket, address) error
		address address
		want    error
	}{
		"leaving a private network": {private, connect, inet(unix.AF_INET, "192.0.2.1:443"), unix.ENETUNREACH},
		"the same on the host's":    {host, connect, inet(unix.AF_INET, "192.0.2.1:443"), passed},
		"a port with a row":         {ports, connect, inet(unix.AF_INET, "192.0.2.1:443"), passed},
		"a port without one":        {ports, connect, inet(unix.AF_INET, "192.0.2.1:444"), unix.EACCES},
		"another family's address":  {host, connect, inet(unix.AF_INET6, "[::1]:443"), unix.EAFNOSUPPORT},
		"binding loopback":          {private, bind, inet(unix.AF_INET, "127.0.0.1:0"), passed},
		"binding another address":   {private, bind, inet(unix.AF_INET, "192.0.2.1:0"), unix.EADDRNOTAVAIL},
		"binding under port rows":   {ports, bind, inet(unix.AF_INET, "127.0.0.1:0"), unix.EACCES},
	} {
		if err := c.call(brokerFor(c.network), absent(unix.SOCK_STREAM), c.address); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestOnlyTheSandboxsOwnServerIsReached(t *testing.T) {
	own, other := brokerFor(policy.Netns{Kind: policy.NetnsPrivate}), brokerFor(policy.Netns{Kind: policy.NetnsPrivate})
	server := tcpSocket(t)
	if err := errors.Join(own.bindInternet(server, inet(unix.AF_INET, "0.0.0.0:0")), own.servers.listen(server, 1)); err != nil {
		t.Fatal(err)
	}
	at := localEnd(server.fd)
	if at.Addr() != localhost {
		t.Errorf("a server on every address listens on %v", at)
	}
	if err := own.connectTCP(tcpSocket(t), internetAddress(unix.AF_INET, at)); err != nil {
		t.Errorf("its own sandbox: %v", err)
	}
	if err := other.connectTCP(tcpSocket(t), internetAddress(unix.AF_INET, at)); !errors.Is(err, unix.ECONNREFUSED) {
		t.Errorf("another sandbox: %v", err)
	}
}

func TestADoorIsHandedTheConnectionAndItsAddress(t *testing.T) {
	b := brokerFor(policy.Netns{Kind: policy.NetnsPrivate})
	channel, err := b.AddDoor(policy.Listener{Network: "tcp", Address: ":443"})
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(channel)
	const to = "127.1.0.7:443"
	if err := b.connectTCP(tcpSocket(t), inet(unix.AF_INET, to)); err != nil {
		t.Fatal(err)
	}
	text, rights := make([]byte, 64), make([]byte, unix.CmsgSpace(4))
	n, size, _, _, err := unix.Recvmsg(channel, text, rights, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil || string(text[:n]) != to || size == 0 {
		t.Errorf("got %q with %d bytes of rights: %v", text, size, err)
	}
	if err := b.bindInternet(absent(unix.SOCK_STREAM), inet(unix.AF_INET, "127.0.0.1:443")); !errors.Is(err, unix.EADDRINUSE) {
		t.Errorf("binding the door's port: %v", err)
	}
}

func TestDatagramsGoOnlyToTheResolver(t *testing.T) {
	b := brokerFor(policy.Netns{Kind: policy.NetnsPrivate})
	dns, other := inet(unix.AF_INET, "127.0.0.1:53"), inet(unix.AF_INET, "127.0.0.1:54")
	if err := b.setDestination(&fakeUDP{}, dns); !errors.Is(err, unix.ENETUNREACH) {
		t.Errorf("without a resolver: %v", err)
	}
	b.doors = []door{{face: policy.FaceDNS}}
	if err := b.setDestination(&fakeUDP{}, dns); err != nil {
		t.Errorf("with one: %v", err)
	}
	if err := b.setDestination(&fakeUDP{}, other); !errors.Is(err, unix.ENETUNREACH) {
		t.Errorf("another port: %v", err)
	}
}

func TestGrantedFollowsTheRules(t *testing.T) {
	const all = spec.Write | spec.Connect
	b := New(&spec.Spec{HomeAt: "/home", Rules: []spec.Rule{
		{Path: "/work", Rights: spec.Write}, {Path: "/home", Rights: all}, {Path: "/session", Rights: all}, {Path: "/dev/null", Rights: spec.Write | spec.Device},
	}}, nil)
	for path, want := range map[string]spec.Rights{
		"/work/a": spec.Write, "/workshop": 0, "": 0, "/dev/null": 0, "/session/door.sock": all,
		"/home/moved.sock": spec.Write, // the app could have moved a socket of the host's there
	} {
		for _, right := range []spec.Rights{spec.Write, spec.Connect} {
			if b.granted(path, right) != want.Has(right) {
				t.Errorf("%q, right %d: want %v", path, right, want.Has(right))
			}
		}
	}
}
