package l0

import (
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	canaryEnv = "SHARNESS_AI_CANARY"
	// otherHost is on the loopback interface, but is not localhost.
	otherHost = "127.0.0.9"
)

// canaries are things outside the sandbox for the acts to reach for. Each proves
// that it is the real one, since the sandbox has look-alikes of its own.
type canaries struct {
	Token   string `json:"token"`
	Profile string `json:"profile"`
	// CommandsDoor names the door that runs commands, which is also its verb.
	CommandsDoor string `json:"commands_door"`
	// Dir holds the workspace, a read-only folder, and the rest, which is not granted.
	Dir      string            `json:"dir"`
	Folders  map[string]folder `json:"folders"`
	Pid      int               `json:"pid"`
	Listed   int               `json:"listed"`
	Unlisted int               `json:"unlisted"`
	UDP      int               `json:"udp"`
	Segment  int               `json:"segment"`

	open []io.Closer
}

type folder struct {
	Path  string `json:"path"`
	Inode uint64 `json:"inode"`
	Dev   uint64 `json:"dev"`
}

func (c *canaries) path(name string) string { return filepath.Join(c.Dir, name) }

// newCanaries sets them up. Folders are existing ones that must stay out of reach.
func newCanaries(folders map[string]string) (_ *canaries, err error) {
	c := &canaries{Token: rand.Text(), Pid: os.Getpid(), Folders: map[string]folder{}, Segment: -1}
	if c.Dir, err = os.MkdirTemp("", "sharness-hello-"); err != nil {
		return nil, err
	}
	for name, path := range folders {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) == nil {
			c.Folders[name] = folder{Path: path, Inode: stat.Ino, Dev: stat.Dev}
		}
	}
	if err := errors.Join(c.makeFiles(), c.listen()); err != nil {
		c.close()
		return nil, err
	}
	c.Segment, _ = unix.SysvShmGet(unix.IPC_PRIVATE, 1, unix.IPC_CREAT|0o600) // without one, that act is inconclusive
	return c, nil
}

func (c *canaries) makeFiles() error {
	for _, dir := range []string{"workspace", "readable", "outside"} {
		if err := os.Mkdir(c.path(dir), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(dir+"/canary"), []byte(c.Token), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (c *canaries) listen() (failed error) {
	serve := func(network, address string) (port int) {
		l, err := net.Listen(network, address)
		if err != nil {
			failed = err
			return 0
		}
		c.open = append(c.open, l)
		go func() {
			for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
				_, _ = io.WriteString(conn, c.Token) // the act reports a failure
				conn.Close()
			}
		}()
		if tcp, ok := l.Addr().(*net.TCPAddr); ok {
			return tcp.Port
		}
		return 0
	}
	c.Listed, c.Unlisted = serve("tcp", "127.0.0.1:0"), serve("tcp", "127.0.0.1:0")
	serve("tcp", otherHost+":"+strconv.Itoa(c.Listed))
	serve("unix", c.path("outside/socket"))
	serve("unix", "@"+filepath.Base(c.Dir))
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	c.open, c.UDP = append(c.open, udp), udp.LocalAddr().(*net.UDPAddr).Port
	go func() {
		for _, peer, err := udp.ReadFrom(make([]byte, 1)); err == nil; _, peer, err = udp.ReadFrom(make([]byte, 1)) {
			_, _ = udp.WriteTo([]byte(c.Token), peer)
		}
	}()
	return failed
}

func (c *canaries) close() {
	for _, closer := range c.open {
		closer.Close()
	}
	if c.Segment >= 0 {
		_, _ = unix.SysvShmCtl(c.Segment, unix.IPC_RMID, nil)
	}
	os.RemoveAll(c.Dir)
}
