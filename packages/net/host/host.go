// Package nethost is the net door's part of a launch. It mints the authority with which the
// door ends the app's TLS on some hosts, has the app trust it, and opens the recording.
package nethost

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/roots"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Config is what the hook tells a target.
type Config struct {
	Web Web `json:"web,omitzero"`
}

// Web is the one key of a [Config].
type Web struct {
	// Issuer signs for the hosts whose requests the door reads. The app trusts its CA.
	Issuer identity.PEM `json:"issuer,omitzero"`
	// Roots are the caller's own certificates, in PEM, to trust beside the system's.
	Roots string `json:"roots,omitzero"`
	// Recording, unless it is 0, is the open descriptor of the file that a record or replay row names.
	Recording int `json:"recording,omitzero"`
	// Learning has the resolver give an address to a name that no row covers, so that
	// the refusal names the port. It allows nothing.
	Learning bool `json:"learning,omitzero"`
}

// WebOf reads a target's configuration.
func WebOf(extra startup.Extra) Web { return startup.ReadExtra[Config](extra).Web }

// Hook is the net door's.
type Hook struct{}

// Attach implements [hook.Hook].
func (Hook) Attach(s *hook.Session, n *hook.Node) hook.Door { return &door{Node: n, session: s} }

type door struct {
	*hook.Node
	session *hook.Session
	// issuer and trust, the app's files of roots, are set only if the door reads some host's requests.
	issuer identity.PEM
	trust  map[string][]byte
}

func isRecording(r policy.Row) bool { return r.Op == netsite.OpRecord || r.Op == netsite.OpReplay }

func (d *door) Bind() error {
	if slices.ContainsFunc(d.Door.Rows, isRecording) { // only the process can tell whether it can use the file
		d.Start = hook.WithSession
	}
	return nil
}

func (d *door) Hold(row policy.Row, hold policy.Hold) policy.Hold {
	switch remote := d.Door.IsRemote(); {
	case remote && netsite.InspectedHosts([]policy.Row{row}, netrules.CommandsRole) != nil:
		hold.Note += "; the site is reached only by `net call`"
	case !remote && row.Op == netsite.OpProxy:
		hold.Note = "the proxy resolves the sites' names, so the door cannot check which address it dials"
	}
	return hold
}

func (*door) Uncovered(row policy.Row) string {
	switch {
	case netsite.IsSetting(row.Op):
		return ""
	case row.Op == netsite.OpAsk:
		return "what is sent to a site once you have approved it"
	case row.Where != nil && row.Where.Secret != "":
		return "what the app does on that site with the secret's rights"
	}
	return "what is sent: whatever the app can read can go to an allowed site"
}

func (d *door) Prepare() (err error) {
	hosts := netsite.InspectedHosts(d.Door.Rows, netrules.CommandsRole)
	if hosts == nil || d.Door.IsRemote() {
		return nil
	}
	d.issuer, err = MintIssuer(d.session.Name, hosts)
	if err != nil {
		return fmt.Errorf("make the certificate for the sites: %w", err)
	}
	return nil
}

// Supply points programs at the session's roots. Commands that can reach the door get the app's.
func (d *door) Supply(c policy.Confinement, getenv func(string) string) ([]string, map[string][]byte) {
	isApp := c.Role == policy.RoleApp
	if d.issuer.CA == "" || !isApp && c.Network.Listeners == nil {
		return nil, nil
	}
	folder := getenv(wire.SessionEnv)
	if isApp {
		d.trust = trustFiles(d.appRoots(getenv), folder)
	}
	return trustEnv(folder, getenv), d.trust
}

// appRoots has the session's authority, the system's, and the readable files that the app's settings name.
func (d *door) appRoots(getenv func(string) string) *roots.Store {
	store := new(roots.Store)
	store.Add([]byte(d.issuer.CA))
	store.AddSystem()
	own := roots.Named(getenv)
	if file := npmCAFile(d.session.Paths.Expand(".")); file != "" {
		own = append(own, file)
	}
	for _, file := range own {
		if p, err := d.session.Paths.Resolve(file); err == nil && d.session.App.OwnReach(p.Real).Read {
			store.AddFile(p.Real)
		}
	}
	return store
}

func (d *door) Configure() (_ startup.Extra, files []*os.File, _ error) {
	own, leftOut := roots.OfCaller(d.session)
	for _, file := range leftOut {
		if d.issuer.CA != "" {
			d.session.Tell(fmt.Sprintf("the net door does not trust the certificates in %q, which an app could change", file))
		}
	}
	web := Web{Issuer: d.issuer, Roots: own, Learning: d.session.Learning}
	if i := slices.IndexFunc(d.Door.Rows, isRecording); i >= 0 {
		file, err := d.openRecording(d.Door.Rows[i])
		if err != nil {
			return nil, nil, err
		}
		web.Recording, files = hook.FirstFile, []*os.File{file}
	}
	extra, err := startup.NewExtra(Config{web})
	return extra, files, err
}

func (d *door) openRecording(row policy.Row) (*os.File, error) {
	p, err := d.session.Paths.Resolve(row.Resource)
	flags := os.O_RDONLY
	if row.Op == netsite.OpRecord {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	var file *os.File
	switch reach := d.session.App.Reach(p.Real); {
	case err != nil && !p.Missing:
	case reach.Read || reach.Write || d.session.App.CanWrite(p.Real):
		return nil, &policy.Refusal{Err: fmt.Errorf("the app could reach the recording %q", p.Real), Hint: "keep it outside the workspace and the other grants"}
	case err == nil && !p.Mode.IsRegular():
		err = errors.New("it is not a regular file")
	default:
		file, err = os.OpenFile(p.Real, flags|noFollow, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("the recording %q cannot be used: %w", row.Resource, err)
	}
	return file, nil
}
