// Package terminal joins the caller's terminal to a sandbox's own. What the command writes is
// filtered, so that it reaches neither the clipboard nor the terminal behind a multiplexer.
package terminal

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Relay copies between the two terminals, and keeps their sizes the same.
//
// While it reads the caller's terminal, that one is raw, so that the inner
// terminal is the one that echoes and turns keys into signals.
type Relay struct {
	master *os.File
	// in is the caller's terminal if it can be read, and else -1.
	in int
	// out is a descriptor of the caller's terminal to write to.
	out    int
	screen screen
	// shared says that standard output goes elsewhere, perhaps to a program that
	// writes to the same terminal. Then the outer terminal keeps translating newlines.
	shared bool
	// last says that standard output is the terminal.
	last bool
	// initial is how the inner terminal was set before the command started.
	initial unix.Termios

	events  chan os.Signal
	wake    int // an eventfd that ends the reading of the caller's terminal
	copying sync.WaitGroup
	closing sync.Once

	mu     sync.Mutex    // guards the rest
	saved  *unix.Termios // the caller's settings, while the terminal is raw
	closed bool
	// onDemand says that in is not standard input, and is not being read yet.
	onDemand bool
}

// New takes over master. Streams has the standard streams that are terminals.
// With clipboard, the command may set the clipboard.
func New(master int, streams [3]*os.File, clipboard bool) (*Relay, error) {
	r := &Relay{in: -1, shared: streams[0] == nil || streams[1] == nil, events: make(chan os.Signal, 4)}
	for _, i := range []int{0, 2, 1} { // standard output is the first choice
		if streams[i] != nil {
			r.out = int(streams[i].Fd())
		}
	}
	if streams[0] != nil {
		r.in = int(streams[0].Fd())
	} else if flags, _ := unix.FcntlInt(uintptr(r.out), unix.F_GETFL, 0); flags&unix.O_ACCMODE == unix.O_RDWR {
		r.in, r.onDemand, r.last = r.out, true, streams[1] != nil
	}
	r.screen.out, r.screen.filter.clipboard = writer(r.out), clipboard
	r.screen.piped = streams[1] == nil
	err := errors.Join(r.copySettings(master), unix.SetNonblock(master, true))
	r.master = os.NewFile(uintptr(master), "terminal")
	if err == nil {
		r.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
	}
	if err != nil {
		r.master.Close()
		return nil, err
	}
	r.resize()
	r.initial = r.settings()
	return r, nil
}

// Start begins copying.
func (r *Relay) Start() {
	signal.Notify(r.events, unix.SIGWINCH, unix.SIGCONT)
	r.makeRaw()
	go func() {
		for sig := range r.events {
			r.resize()
			if sig == unix.SIGCONT {
				r.makeRaw()
			}
		}
	}()
	r.copying.Go(func() {
		_, _ = io.Copy(&r.screen, r.master) // ends with EIO once the sandbox has gone
		// If the caller's terminal went first, the command must not block on a full buffer.
		_, _ = io.Copy(io.Discard, r.master)
	})
	if r.in >= 0 {
		go r.copyInput()
	}
}

// copyInput reads only in the foreground, and only when there is something to
// read, so that nothing typed after the command has ended is taken from the shell.
func (r *Relay) copyInput() {
	defer unix.Close(r.wake)
	if r.onDemand && !r.awaitDemand() {
		return
	}
	const backgroundPoll = 200 // ms; a shell sends no signal when it brings a running job forward
	buffer := make([]byte, 4096)
	for {
		waiting, timeout := []unix.PollFd{{Fd: int32(r.wake), Events: unix.POLLIN}, {Fd: -1}}, backgroundPoll
		if r.makeRaw() {
			waiting[1], timeout = unix.PollFd{Fd: int32(r.in), Events: unix.POLLIN}, -1
		}
		if _, err := unix.Poll(waiting, timeout); err != nil && !errors.Is(err, unix.EINTR) || waiting[0].Revents != 0 {
			return
		}
		if waiting[1].Revents == 0 || !foreground(r.in) {
			continue
		}
		n, err := unix.Read(r.in, buffer)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if n <= 0 { // hung up
			_, _ = unix.Poll(waiting[:1], -1)
			return
		}
		_, _ = r.master.Write(buffer[:n]) // fails only when closed, which wake reports
	}
}

// Suspend stops this process as the command was stopped, and returns when the
// shell resumes it.
func (r *Relay) Suspend() {
	time.Sleep(20 * time.Millisecond) // the command's last output, such as leaving the alternate screen
	r.mu.Lock()
	r.restore()
	Stop()
	r.mu.Unlock()
	r.makeRaw()
	r.resize()
}

// Abandon keeps [Relay.Close] from waiting for processes that nothing will end.
func (r *Relay) Abandon() {
	_ = r.master.SetReadDeadline(time.Now().Add(200 * time.Millisecond)) // time for their last output
}

// Close writes the last output and gives the caller's terminal back. It waits
// until the sandbox's processes have closed theirs.
func (r *Relay) Close() {
	r.closing.Do(func() {
		_, _ = unix.Write(r.wake, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		if r.in < 0 {
			unix.Close(r.wake)
		}
		r.copying.Wait()
		r.EndAlert()
		r.screen.release()
		signal.Stop(r.events)
		close(r.events)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.restore()
		r.closed = true
		r.master.Close()
	})
}

// writer writes to a terminal that another program may have made non-blocking.
type writer int

func (w writer) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := unix.Write(int(w), p[written:])
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(w), Events: unix.POLLOUT}}, -1)
		case err == nil:
			written += n
		case !errors.Is(err, unix.EINTR):
			return written, err
		}
	}
	return written, nil
}
