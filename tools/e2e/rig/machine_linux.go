package rig

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// Machine is a network namespace of a test's own. It has no route to anything
// but the other machines of its [Network].
type Machine struct {
	// Address is empty unless it has joined a network.
	Address string

	t       testing.TB
	space   *os.File
	network *Network
	link    string
}

// NewMachine returns a machine that has only loopback.
func NewMachine(t testing.TB) *Machine {
	t.Helper()
	if os.Getuid() != 0 {
		testskip.Missing(t, "root, to join network namespaces")
	}
	m := &Machine{t: t}
	m.visit(func() error { return unix.Unshare(unix.CLONE_NEWNET) }, func() { m.space = m.here() })
	t.Cleanup(func() { m.space.Close() })
	m.ip("link set lo up")
	return m
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *Machine) here() *os.File {
	space, err := os.Open("/proc/thread-self/ns/net")
	m.must(err)
	return space
}

func (m *Machine) visit(enter func() error, f func()) {
	m.t.Helper()
	runtime.LockOSThread()
	home := m.here()
	defer home.Close()
	defer func() {
		if unix.Setns(int(home.Fd()), unix.CLONE_NEWNET) == nil { // otherwise the thread ends with its goroutine
			runtime.UnlockOSThread()
		}
	}()
	m.must(enter())
	f()
}

// Do calls f on the machine. The sockets and processes that it makes stay there.
func (m *Machine) Do(f func()) {
	m.t.Helper()
	m.visit(func() error { return unix.Setns(int(m.space.Fd()), unix.CLONE_NEWNET) }, f)
}

// Start is [World.Start] on the machine.
func (m *Machine) Start(w *World, program string, args ...string) (p *Process) {
	m.t.Helper()
	m.Do(func() { p = w.Start(program, args...) })
	return p
}

// Set changes a setting under net, which belongs to the machine's namespace.
func (m *Machine) Set(name, value string) {
	m.t.Helper()
	m.Do(func() { m.must(os.WriteFile("/proc/sys/net/"+strings.ReplaceAll(name, ".", "/"), []byte(value), 0)) })
}

func (m *Machine) ip(commands ...string) {
	m.t.Helper()
	cmd := exec.Command(Need(m.t, "ip"), "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	m.Do(func() {
		if out, err := cmd.CombinedOutput(); err != nil {
			m.t.Fatalf("ip %q: %v: %s", commands, err, out)
		}
	})
}

// Network is a router, to which each machine has a veth pair.
type Network struct {
	router *Machine
	joined int
}

const subnet = "10.99.0.0/16"

// NewNetwork returns a network with no machine yet.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	n := &Network{router: NewMachine(t)}
	n.router.Set("ipv4.ip_forward", "1")
	return n
}

// Join adds a machine.
func (n *Network) Join() *Machine {
	n.router.t.Helper()
	n.joined++
	m := NewMachine(n.router.t)
	m.network, m.link, m.Address = n, fmt.Sprint("to", n.joined), fmt.Sprintf("10.99.%d.2", n.joined)
	gateway := fmt.Sprintf("10.99.%d.1", n.joined)
	n.router.ip(
		fmt.Sprintf("link add %s type veth peer name eth0 netns /proc/%d/fd/%d", m.link, os.Getpid(), m.space.Fd()),
		"address add "+gateway+"/24 dev "+m.link, "link set "+m.link+" up")
	m.ip("address add "+m.Address+"/24 dev eth0", "link set eth0 up", "route add "+subnet+" via "+gateway)
	return m
}

// Unplug takes the router's end of the machine's link down, until mend is called.
func (m *Machine) Unplug() (mend func()) {
	m.network.router.ip("link set " + m.link + " down")
	return func() { m.network.router.ip("link set " + m.link + " up") }
}

// DropPackets has the router discard, in silence, all that is sent to the machine.
func (m *Machine) DropPackets() (mend func()) {
	m.network.router.ip("route add blackhole " + m.Address)
	return func() { m.network.router.ip("route del blackhole " + m.Address) }
}
