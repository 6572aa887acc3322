package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Build makes the sandbox, up to the moment before the command starts. The
// caller ends it with [Process.Close].
func (p *Plan) Build(c Command) (_ *Sandbox, err error) {
	if p.host.BundledDoor {
		if c.Program != Self {
			return nil, fmt.Errorf("%q is not a bundled door, and would not install its filter", c.Program)
		}
		c.Env = append(slices.Clip(c.Env), bundledEnv+"=1")
	}
	b := &process{plan: p, command: c, spec: p.specFor(c)}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	views, err := p.takeViews(&b.spec)
	if err != nil {
		return nil, err
	}
	defer wire.CloseAll(views)
	c.addObserver(&b.spec)
	b.cgroups, err = p.cgroups.Create(p.cgroupCaps())
	if err != nil {
		return nil, err
	}
	b.spec.Cgroups = b.cgroups.Layout
	b.child = c.Init.take()
	if b.child == nil {
		b.child, err = p.backend.Spawn(&b.spec, c.Files)
		if err != nil {
			return nil, err
		}
	}
	if p.home != "" {
		p.breakOldSeals()
		if err := os.MkdirAll(p.home, 0o700); err != nil {
			return nil, fmt.Errorf("make the private home: %w", err)
		}
	}
	_ = b.child.Conn.Send(wire.Message{Kind: wire.Build, Spec: &b.spec}, b.cgroups.Descriptors()...) // the answer has the cause
	for _, view := range views {
		_ = b.child.Conn.Send(wire.Message{Kind: wire.View}, view)
	}
	if err := b.collect(); err != nil {
		return nil, err
	}
	points := b.holdMountPoints()
	if err := b.publish(); err != nil {
		return nil, err
	}
	return &Sandbox{Process: b, Listeners: b.listeners, MountPoints: points}, nil
}

func (p *Plan) specFor(c Command) spec.Spec {
	s := p.spec
	if c.Dir != "" {
		s.Dir, c.Env = c.Dir, append(slices.Clip(c.Env), "PWD="+c.Dir)
	}
	s.Program, s.Args, s.Env, s.Alone, s.UID = c.Program, c.Args, p.environment(c.Env), c.Alone, c.UID
	if c.Amend != nil {
		if more := c.Amend(func(name string) string { return policy.EnvValue(s.Env, name) }); more != nil {
			s.Env = p.environment(slices.Concat(c.Env, more))
		}
	}
	s.Terminal = c.terminals()
	s.Network.Listeners = withAnyPort(s.Network.Listeners)
	p.backend.Adapt(&s)
	return s
}

// addObserver's filter comes last, so that what another filter refuses stays refused.
func (c Command) addObserver(s *spec.Spec) {
	if c.Observe != nil {
		s.Filters = append(slices.Clip(s.Filters), spec.FilterObserve)
	}
}

// withAnyPort gives the door that answers DNS a listener on any port, so that it can say why a
// connection to another port fails. That grants nothing: what a door is handed, its rows decide.
func withAnyPort(listeners []policy.Listener) []policy.Listener {
	i := slices.IndexFunc(listeners, func(l policy.Listener) bool { return l.Face == policy.FaceDNS })
	if i < 0 || slices.ContainsFunc(listeners, func(l policy.Listener) bool { return l.Address == policy.AnyPort }) {
		return listeners
	}
	l := listeners[i]
	l.Face, l.Network, l.Address = policy.FaceSites, "tcp", policy.AnyPort
	return append(slices.Clip(listeners), l)
}

// collect receives the listeners, the FUSE devices and the terminal.
func (b *process) collect() error {
	for _, l := range b.spec.Network.Listeners {
		fds, err := b.child.Conn.Expect(wire.Listener)
		if err != nil {
			return err
		}
		b.listeners = append(b.listeners, Listener{Listener: l, Socket: os.NewFile(uintptr(fds[0]), l.Address)})
	}
	for _, m := range b.plan.Served() {
		fds, err := b.child.Conn.Expect(wire.Device)
		if err != nil {
			return err
		}
		b.listeners = append(b.listeners, Listener{Socket: os.NewFile(uintptr(fds[0]), "fuse"), Mount: &m})
	}
	fds, err := b.child.Conn.Expect(wire.Built)
	if len(fds) > 0 {
		err = b.attachTerminal(fds[0])
	}
	return err
}

// publish listens on the host's loopback, and hands each listener to the sandbox.
func (b *process) publish() error {
	for _, port := range b.spec.Network.Publish {
		l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err != nil {
			return fmt.Errorf("port %d cannot be published: %w", port, errors.Unwrap(err))
		}
		f, err := l.File()
		l.Close()
		if err == nil {
			err = b.child.Conn.Send(wire.Message{Kind: wire.Publish, Number: port}, spawn.Descriptor(f))
			f.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}
