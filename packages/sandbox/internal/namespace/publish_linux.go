package namespace

import (
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"
)

// maxPublished bounds the open connections to one published port. More wait.
const maxPublished = 1024

// publish relays connections from a listener of the host's to a port inside.
func publish(fd, port int) error {
	f := os.NewFile(uintptr(fd), "published")
	defer f.Close()
	listener, err := net.FileListener(f)
	if err != nil {
		return err
	}
	go func() {
		slots := make(chan struct{}, maxPublished)
		for {
			slots <- struct{}{}
			outside, err := listener.Accept()
			if err != nil { // out of descriptors
				time.Sleep(100 * time.Millisecond)
				<-slots
				continue
			}
			go func() {
				relay(outside.(*net.TCPConn), uint16(port))
				<-slots
			}()
		}
	}()
	return nil
}

func relay(outside *net.TCPConn, port uint16) {
	defer outside.Close()
	// A server that binds "localhost" may have taken either address.
	for _, addr := range []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		inside, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(netip.AddrPortFrom(addr, port)))
		if err != nil {
			continue
		}
		var wg sync.WaitGroup
		wg.Go(func() { copyThenShutDown(inside, outside) })
		copyThenShutDown(outside, inside)
		wg.Wait()
		inside.Close()
		return
	}
	_ = outside.SetLinger(0) // a reset, as if nothing listened
}

func copyThenShutDown(to, from *net.TCPConn) {
	if _, err := io.Copy(to, from); err != nil {
		to.Close()
	}
	_ = to.CloseWrite()
}
