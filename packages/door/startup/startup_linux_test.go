package startup_test

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, events startup.Events) (*startup.Link, *startup.Node) {
	t.Helper()
	link, files, err := startup.NewLink(startup.Config{Role: "fs/disk", Peers: []string{"app"}}, events)
	must(t, err)
	t.Cleanup(func() { must(t, link.Close()) })
	node, err := startup.Join(files)
	must(t, err)
	return link, node
}

func TestCheckSaysWhatDiffers(t *testing.T) {
	d := door.Door{
		Name: "sharness.x.y", Mode: policy.Twin, Accepts: []byte(`{"pbp":1,"vocabulary":"sharness.x"}`), Emits: []byte(`{}`),
		Open: func(door.Setup) (door.Service, error) { return door.Service{}, nil },
	}
	node := doortest.Start(t, d, doortest.Options{})
	hello, err := d.Hello()
	must(t, err)
	for field, change := range map[string]func(*policy.Door){
		"name":         func(d *policy.Door) { d.Name = "sharness.x.z" },
		"accepts hash": func(d *policy.Door) { d.Accepts = hello.Emits },
		"emits hash":   func(d *policy.Door) { d.Emits = hello.Accepts },
		"mode":         func(d *policy.Door) { d.Mode = policy.Live },
	} {
		want := policy.Door{Name: d.Name, Accepts: hello.Accepts, Emits: hello.Emits, Mode: d.Mode}
		must(t, node.Link.Check(t.Context(), node.Identities["launcher"], want))
		change(&want)
		if err := node.Link.Check(t.Context(), node.Identities["launcher"], want); err == nil || !strings.Contains(err.Error(), "has the "+field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func nonblocking(t *testing.T, file *os.File) (is bool) {
	t.Helper()
	raw, err := file.SyscallConn()
	must(t, err, raw.Control(func(fd uintptr) {
		flags, _ := unix.FcntlInt(fd, unix.F_GETFL, 0)
		is = flags&unix.O_NONBLOCK != 0
	}))
	return is
}

func TestSocketsArriveByKindAndKeepTheirMode(t *testing.T) {
	link, node := join(t, startup.Events{})
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	listener, err1 := tcp.File()
	packets, err2 := udp.File()
	must(t, err1, err2, link.Give(policy.FaceSites, listener), link.Give(policy.FaceDNS, packets))
	if !nonblocking(t, listener) {
		t.Error("Give made the socket blocking")
	}
	first, err1 := node.Accept()
	second, err2 := node.Accept()
	must(t, err1, err2)
	if first.Face != policy.FaceSites || first.Listener.Addr().String() != tcp.Addr().String() ||
		second.Face != policy.FaceDNS || second.Packets.LocalAddr().String() != udp.LocalAddr().String() {
		t.Errorf("got %+v and %+v", first, second)
	}
	must(t, first.Close(), second.Close(), listener.Close(), packets.Close(), tcp.Close(), udp.Close())
}

func TestQuestionsAreAnsweredOrWithdrawn(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	withdrawn := make(chan string)
	_, node := join(t, startup.Events{Ask: func(ctx context.Context, q approval.Question) bool {
		if q.Resource == "slow" {
			giveUp()
			<-ctx.Done()
			withdrawn <- q.Role
		}
		return q.Resource == "yes"
	}})
	if !node.Ask(ctx, approval.Question{Resource: "yes"}) || node.Ask(ctx, approval.Question{Resource: "no"}) {
		t.Error("an answer was lost")
	}
	if node.Ask(ctx, approval.Question{Resource: "slow", Role: "kms", Seconds: 3600}) || <-withdrawn != "fs/disk" {
		t.Error("a withdrawn question passed, or named its own role")
	}
}

func TestANodesOutputIsNotTrusted(t *testing.T) {
	const good = `{"audit":{"role":"kms","time":"2001-01-01T00:00:00Z","resource":"r","allowed":true}}` + "\n"
	const ask = `{"ask":{"id":1}}` + "\n"
	for name, bad := range map[string]string{
		"": "", "prose": "hello\n", "no report": "{}\n", "a huge line": strings.Repeat("x", 1<<20), "a repeated id": ask + ask,
	} {
		var entries []audit.Entry
		link, files, err := startup.NewLink(startup.Config{Role: "fs/disk"}, startup.Events{
			Audit: func(e audit.Entry) { entries = append(entries, e) },
			Ask:   func(ctx context.Context, _ approval.Question) bool { <-ctx.Done(); return false },
		})
		must(t, err)
		_, _ = io.WriteString(files.Stdout, good+bad+good)
		if bad != "" {
			_, err = io.Copy(io.Discard, files.Stdin) // ends because the node is told to exit
		}
		must(t, err, link.Close())
		if len(entries) != 2 || entries[0].Role != "fs/disk" || entries[0].Time.Year() == 2001 || entries[1].Allowed != (bad == "") {
			t.Errorf("%s: got %+v", name, entries)
		}
	}
}

func TestANodeThatNeverReadsBlocksNothing(t *testing.T) {
	link, files, err := startup.NewLink(startup.Config{Root: strings.Repeat("x", 1<<20)}, startup.Events{})
	must(t, err)
	if nonblocking(t, files.Stdin) || nonblocking(t, files.Stdout) || nonblocking(t, files.Sockets) {
		t.Error("a node's descriptor is non-blocking")
	}
	stdout, err := unix.Dup(int(files.Stdout.Fd()))
	must(t, err)
	defer unix.Close(stdout)
	for err == nil {
		var conn net.Conn
		if conn, err = link.Dial(t.Context()); err == nil {
			conn.Close()
		}
	}
	if err := link.Close(); err == nil || !strings.Contains(err.Error(), "did not exit") {
		t.Errorf("closing: %v", err)
	}
}
