package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// serveLaunched serves a target that calls other doors, as a launch without a command.
func (a app) serveLaunched(cmd *cobra.Command, role string, target frontend.Target) error {
	flag := func(name string) string { return cmd.Flag(name).Value.String() }
	m, err := target.Manifest(flag("policy"), flag("root"), func(n *policy.Nouns) (*policy.Manifest, error) {
		c, err := compileBody(a.vocabularies(), n)
		return chain.Body[*policy.Manifest](c), err
	})
	if err != nil {
		return err
	}
	c, err := compileBody(a.vocabularies(), m)
	if err != nil {
		return err
	}
	host, err := a.host()
	if err != nil {
		return err
	}
	listener, url, err := door.Listen(flag("listen"))
	if err != nil {
		return err
	}
	defer listener.Close()
	socket, err := fileOf(listener)
	if err != nil {
		return err
	}
	defer socket.Close()
	served := servedFiles{out: cmd.OutOrStdout(), role: role, url: url, dir: flag("session")}
	defer served.remove()
	nothing, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer nothing.Close()
	_, err = launcher.Run(launcher.Launch{
		Host: host, Chain: c, Streams: []*os.File{nothing, nothing, nothing}, Command: []string{"serve"},
		Outside: &launcher.Outside{Role: role, Listener: socket, Ready: served.publish},
		Tell:    func(message string) { say.Aside(os.Stderr, message) },
	})
	return err
}

func fileOf(listener net.Listener) (*os.File, error) {
	if l, ok := listener.(interface{ File() (*os.File, error) }); ok {
		return l.File()
	}
	return nil, errors.New("that address cannot be handed to the door")
}

// servedFiles are what the callers of a door need while it serves.
type servedFiles struct {
	out            io.Writer
	role, url, dir string
	written        []string
}

func (s *servedFiles) publish(app identity.PEM, sessionDir string) error {
	dir, err := filepath.Abs(cmp.Or(s.dir, sessionDir))
	if err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	e := wire.Endpoint{URL: s.url, CA: in(identity.CAFile), Cert: in(identity.CertFile), Key: in(identity.KeyFile)}
	if _, err := os.Lstat(e.CA); err == nil {
		return fmt.Errorf("%s has a session already, and %s mints its own; give --session a new folder", dir, filepath.Base(s.role))
	}
	address := wire.AddressFile(dir, policy.VocabularyOf(s.role))
	s.written = []string{e.CA, e.Cert, e.Key, address}
	if err := errors.Join(app.WriteDir(dir), os.WriteFile(address, []byte(s.url+"\n"), 0o600)); err != nil {
		return err
	}
	line, err := json.Marshal(e)
	if err == nil {
		_, err = s.out.Write(append(line, '\n'))
	}
	return err
}

func (s *servedFiles) remove() {
	if socket, ok := strings.CutPrefix(s.url, "unix:"); ok {
		s.written = append(s.written, socket)
	}
	for _, file := range s.written {
		_ = os.Remove(file)
	}
}
