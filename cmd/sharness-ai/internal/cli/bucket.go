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

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// serveBucket serves fs.s3 alone. That needs a kms and a net door, so it is a launch without a command.
func (a app) serveBucket(cmd *cobra.Command) error {
	flag := func(name string) string { return cmd.Flag(name).Value.String() }
	if flag("policy") == "" || flag("root") != "" {
		return usageError{errors.New(`s3 takes no --root, and a --policy with the row {"resource":"s3://NAME/PREFIX","op":"bucket"}`)}
	}
	c, err := a.bucketChain(flag("policy"))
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
	served := servedFiles{out: cmd.OutOrStdout(), url: url, dir: flag("session")}
	defer served.remove()
	nothing, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer nothing.Close()
	_, err = launcher.Run(launcher.Launch{
		Host: host, Chain: c, Streams: []*os.File{nothing, nothing, nothing}, Command: []string{"serve"},
		Outside: &launcher.Outside{Role: policy.RoleOf(fsrules.NodeS3), Listener: socket, Ready: served.publish},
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

// bucketChain compiles the bucket that a door's policy names, and gives its door the other rows.
func (a app) bucketChain(file string) (chain.Chain, error) {
	written, _, err := wire.ReadDoorPolicy(file)
	if err != nil {
		return nil, err
	}
	b, rules, err := fsrules.BucketOf(written.Rows)
	if err != nil || b == nil {
		return nil, fmt.Errorf("%s: %w", file, cmp.Or(err, errors.New(`no row names the bucket; add {"resource":"s3://NAME/PREFIX","op":"bucket"}`)))
	}
	b.Read = []string{"/"}
	nouns := &policy.Nouns{PBP: policy.Version, Level: 3, ID: written.ID}
	fsrules.BucketKey.Set(&nouns.Files.Keys, b)
	c, err := a.compileBody(nouns)
	if err != nil {
		return nil, err
	}
	m := chain.Body[*policy.Manifest](c)
	for i, d := range m.Doors {
		if d.Name == fsrules.NodeS3 {
			m.Doors[i].Rows = append(b.Settings(), rules...)
		}
	}
	return a.compileBody(m)
}

func (a app) compileBody(body policy.Body) (chain.Chain, error) {
	doc, err := policy.New(body, a.vocabularies()...)
	if err != nil {
		return nil, err
	}
	return chain.Compile(doc)
}

// servedFiles are what the callers of a door need while it serves.
type servedFiles struct {
	out      io.Writer
	url, dir string
	written  []string
}

func (s *servedFiles) publish(app identity.PEM, sessionDir string) error {
	dir, err := filepath.Abs(cmp.Or(s.dir, sessionDir))
	if err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	e := wire.Endpoint{URL: s.url, CA: in(identity.CAFile), Cert: in(identity.CertFile), Key: in(identity.KeyFile)}
	if _, err := os.Lstat(e.CA); err == nil {
		return fmt.Errorf("%s has a session already, and s3 mints its own; give --session a new folder", dir)
	}
	s.written = []string{e.CA, e.Cert, e.Key, wire.AddressFile(dir, "fs")}
	if err := errors.Join(app.WriteDir(dir), os.WriteFile(wire.AddressFile(dir, "fs"), []byte(s.url+"\n"), 0o600)); err != nil {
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
