package dbhost

import (
	"path/filepath"
	"slices"
	"strings"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (d *door) Hold(_ policy.Row, usual policy.Hold) policy.Hold {
	if d.Door.IsRemote() {
		return usual
	}
	return d.hold
}

func (*door) Uncovered(policy.Row) string {
	return "what other programs do to the database, and what its own triggers and cascades do"
}

// HoldApp gives the mask of a journal the hold of its database's, since a launch makes the file if it has to.
func (d *door) HoldApp(row policy.Row) (_ policy.Hold, ok bool) {
	file := policy.QuotePattern(d.Written.Root)
	if row.Op != policy.OpHide || !slices.Contains(dbrules.SideFiles(file), row.Resource) {
		return policy.Hold{}, false
	}
	return d.session.App.Hold(policy.Row{Op: policy.OpHide, Resource: file}), true
}

// holdAll says whether the door is the only way to its database.
func (d *door) holdAll() policy.Hold {
	app, hold := d.session.App, policy.Hold{HeldBy: d.Door.Name, Barrier: policy.Boundary}
	if i := slices.IndexFunc(d.Door.Rows, func(r policy.Row) bool { return r.Op == dbrules.OpPostgres }); i >= 0 {
		server, _ := dbrules.ParsePostgres(d.Door.Rows[i].Resource) // the document's check has seen to it
		if around := d.wayTo(server.Site); around != "" {
			return hook.Unheld("the app can reach the server without the door, by the row " + around)
		}
		if roots, _ := d.session.Paths.Resolve(server.Roots); server.Roots != "" && app.Reach(roots.Real).Write {
			return hook.Unheld("the app can write sslrootcert, and so choose who is sent the password")
		}
		if !server.Verified && !dbrules.IsLoopback(server.Site.Host) {
			hold.Note = "the server's certificate is not checked; take sslmode out of the URL"
		}
	}
	if d.Door.Root == "" {
		return hold
	}
	if reach := app.Reach(d.Door.Root); reach.Read || reach.Write {
		return hook.Unheld("the app can open the file without the door; keep it outside the app's folders")
	}
	if folder := app.Reach(filepath.Dir(d.Door.Root)); folder.Write || folder.InWritable || folder.Read && !d.session.Bare {
		hold.Barrier = policy.Setting
		hold.Note = "mounts keep the app from the file and its journals, until another program replaces one; for a boundary, keep it outside the app's folders"
	}
	return hold
}

// wayTo names a row that lets the app, or its commands, reach a server.
func (d *door) wayTo(server netsite.Site) string {
	for _, row := range d.session.Rows() {
		if !d.session.Level1.Vocabularies().RunsAgentCode(row.Subject) { // it is a door's
			continue
		}
		if port, err := row.Port(); err == nil && row.Op == policy.OpConnect && port == int(server.Port) {
			return row.String()
		}
		if row.Op == policy.OpSocket && dbrules.IsLoopback(server.Host) && strings.Contains(strings.ToLower(row.Resource), "pgsql") {
			return row.String()
		}
		site, err := netsite.Of(row.Row)
		suffix, wild := strings.CutPrefix(site.Host, "*")
		same := site.Host == server.Host || dbrules.IsLoopback(site.Host) && dbrules.IsLoopback(server.Host) || wild && !dbrules.IsLoopback(server.Host) && strings.HasSuffix(server.Host, suffix)
		if err == nil && strings.HasPrefix(row.Door, "sharness.net.") && site.Port == server.Port && same {
			return row.String()
		}
	}
	return ""
}
