package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Print returns an audit log that writes each entry as a line of JSON.
func Print(w io.Writer) func(audit.Entry) error {
	var mu sync.Mutex
	return func(e audit.Entry) error {
		line, err := json.Marshal(e)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		_, err = w.Write(append(line, '\n'))
		return err
	}
}

// PlainFace is where an app finds a door's plain face.
type PlainFace struct {
	Face    policy.Face
	Address string
}

// Relay is the gateways of an app that has no launcher, as in a Pod. It makes dir
// a session folder, shows the plain faces, which are by vocabulary, and serves until
// ctx ends. It is ready once every door has passed its check.
func Relay(ctx context.Context, config ServerConfig, faces map[string]PlainFace, dir string, log io.Writer) error {
	var doors []policy.Door
	roles := []string{policy.RoleApp}
	for _, d := range config.Doors {
		for _, e := range config.Edges {
			if e.From == policy.RoleApp && e.To == d.Role() {
				doors, roles = append(doors, d), append(roles, d.Role())
				break
			}
		}
	}
	if doors == nil {
		return errors.New(`the relay has nothing to do: no edge is from "app"`)
	}
	minted, err := identity.Mint(audit.NewSession(), config.Manifest, roles...)
	if err == nil {
		err = minted[policy.RoleApp].WriteDir(dir)
	}
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	write := Print(log)
	record := func(e audit.Entry) {
		if err := write(e); err != nil {
			stop(err)
		}
	}
	var gateways []*Gateway
	for _, d := range doors {
		g, err := NewGateway(minted[d.Role()], d, roles[:1], config.Doors, config.Edges, record)
		if err == nil {
			defer g.Close()
			err = g.listen(dir, faces[d.Vocabulary()])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", d.Name, err)
		}
		gateways = append(gateways, g)
	}
	var checked atomic.Bool
	stopProbes, err := ServeProbes(config.Probes, checked.Load)
	if err != nil {
		return err
	}
	defer stopProbes()
	for _, g := range gateways {
		g.awaitDoor(ctx)
	}
	checked.Store(ctx.Err() == nil)
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// listen opens the door's socket in a session folder, and its plain face if it has one.
func (g *Gateway) listen(dir string, plain PlainFace) error {
	path := filepath.Join(dir, g.door.Vocabulary()+".sock")
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket { // an earlier relay's
		_ = os.Remove(path)
	}
	listener, err := unixsock.Listen(path)
	if err != nil {
		return err
	}
	g.Serve(startup.Socket{Face: policy.FaceDoor, Listener: listener})
	if plain.Face == "" {
		return nil
	}
	if listener, err = net.Listen("tcp", plain.Address); err == nil {
		g.Serve(startup.Socket{Face: plain.Face, Listener: listener})
	}
	return err
}

// awaitDoor returns when the door passes its check, and records each new reason why it does not.
func (g *Gateway) awaitDoor(ctx context.Context) {
	for last := ""; ctx.Err() == nil; time.Sleep(heartbeat) {
		err := g.Check(ctx)
		if err == nil {
			return
		} else if v, _ := errors.AsType[wire.Verdict](err); v.Reason != last {
			last = v.Reason
			g.record(audit.Entry{Op: "connect", Resource: g.door.URL}, v)
		}
	}
}
