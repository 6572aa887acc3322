package broker

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

// openPeer answers TIOCGPTPEER, by which openpty opens the other side of a new
// terminal. No Landlock rule could: one for /dev/pts would open the user's
// other terminals too.
func openPeer(c *notify.Call) (int, error) {
	index := func() (int, error) { return c.Field("fdinfo/"+strconv.Itoa(c.Int(0)), "tty-index", 10) } // only a master has one
	n, err := index()
	if err != nil {
		return 0, err
	}
	flags := c.Int(2) & (unix.O_ACCMODE | unix.O_NONBLOCK)
	peer, err := unix.Open("/dev/pts/"+strconv.Itoa(n), flags|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(peer)
	// An open terminal keeps its number. So if the caller has that master now, the two are a pair.
	if again, err := index(); err != nil || again != n {
		return 0, unix.EIO
	}
	return c.Give(peer, c.Int(2)&unix.O_CLOEXEC != 0)
}
