package door

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type serveFlags struct{ target, policy, root, listen, session, config string }

func (c command) serve(ctx context.Context, args []string) error {
	var f serveFlags
	var readOwn func() error
	_, err := c.parse(args, 0, 0, func(flags *pflag.FlagSet) {
		flags.StringVar(&f.target, "target", "", "")
		flags.StringVar(&f.policy, "policy", "", "")
		flags.StringVar(&f.root, "root", "", "")
		flags.StringVar(&f.listen, "listen", "127.0.0.1:0", "")
		flags.StringVar(&f.session, "session", "", "")
		flags.StringVar(&f.config, "config", "", "")
		readOwn = c.ownFlags(flags)
	})
	switch target := TargetName(c.vocabulary(), f.target); {
	case err != nil:
		return err
	case c.Open == nil && f.target == "":
		return c.misuse("serve needs --target")
	case c.Open == nil:
		return startTarget(target, append([]string{"serve"}, args...))
	case f.target != "" && target != c.Name:
		return c.misuse("this program is %s, not %s", c.Name, target)
	}
	if err := readOwn(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if f.config != "" {
		return c.serveRemote(ctx, f)
	}
	return c.serveAlone(ctx, f)
}

// TargetName returns a target's full name, given it or the part after the
// vocabulary: "sharness.echo.plain" for "echo" and "plain".
func TargetName(vocabulary, target string) string {
	return "sharness." + vocabulary + "." + strings.TrimPrefix(strings.TrimPrefix(target, "sharness."), vocabulary+".")
}

func (c command) serveAlone(ctx context.Context, f serveFlags) (err error) {
	rows, hash, err := readPolicy(f.policy)
	if err != nil {
		return err
	}
	listener, url, err := Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if path, ok := strings.CutPrefix(url, "unix:"); ok {
		defer os.Remove(path)
	}
	alone, err := c.openSession(f, rows, hash, nil, c.tellQuestion(f))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, alone.close(err)) }()
	s, err := c.open(ctx, alone.host)
	if err != nil {
		return err
	}
	defer s.stop(nil)
	endpoint, err := alone.publish(url)
	if err == nil && c.Confine != nil {
		err = c.Confine(alone.config.Root, alone.dir)
	}
	if err != nil {
		return err
	}
	s.serve(Socket{Face: policy.FaceDoor, Listener: listener})
	if err := printJSON(c.stdout, endpoint); err != nil {
		s.stop(err)
	}
	return s.wait()
}

func readPolicy(path string) (wire.DoorPolicy, policy.Hash, error) {
	if path != "" {
		return wire.ReadDoorPolicy(path)
	}
	hash, err := policy.HashJSON([]byte(`{"pbp":1,"id":"no-rows","rows":[]}`))
	return wire.DoorPolicy{PBP: policy.Version, ID: "no-rows"}, hash, err
}

// Listen opens "HOST:PORT" on loopback, or "unix:PATH", as the serve command does.
func Listen(address string) (listener net.Listener, url string, err error) {
	if path, ok := strings.CutPrefix(address, "unix:"); ok || strings.ContainsRune(address, filepath.Separator) {
		if path, err = filepath.Abs(path); err == nil {
			listener, err = unixsock.Listen(path)
		}
		return listener, "unix:" + path, err
	}
	host, port, err := net.SplitHostPort(address)
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, _ := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return nil, "", exit{exitUsage, fmt.Sprintf("cannot listen on %q", address), "a door listens on loopback, as 127.0.0.1:PORT, or on unix:PATH; to serve other machines, give --config"}
	}
	if listener, err = net.Listen("tcp", net.JoinHostPort(host, port)); err != nil {
		return nil, "", err
	}
	return listener, "https://" + listener.Addr().String(), nil
}
