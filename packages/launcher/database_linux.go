package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/companions"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/trust"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// bindDatabase gives a db door its file's real path.
func (n *nodePlan) bindDatabase() error {
	if n.door.Root == "" {
		return nil
	}
	p, err := n.paths.Resolve(n.door.Root)
	if info, linkErr := os.Lstat(n.paths.Expand(n.door.Root)); err == nil && (linkErr != nil || !info.Mode().IsRegular()) {
		err = errors.New("it is a link or a folder; name the file itself")
	}
	if err != nil {
		return fmt.Errorf("the database %q cannot be used: %w", n.door.Root, err)
	}
	n.door.Root = p.Real
	return nil
}

// changesDatabase reports whether a db door has a row that could change a real database.
func (n *nodePlan) changesDatabase() bool {
	return n.door.Mode == policy.Live && slices.ContainsFunc(n.door.Rows, func(r policy.Row) bool { return r.Op != policy.OpSelect && r.Op != policy.OpPostgres })
}

// holdDatabase says whether the door is the only way to its database.
func (b *binding) holdDatabase(door policy.Door) *policy.Hold {
	hold := &policy.Hold{HeldBy: door.Name, Barrier: policy.Boundary}
	open := func(why string) *policy.Hold {
		return &policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
	}
	if i := slices.IndexFunc(door.Rows, func(r policy.Row) bool { return r.Op == policy.OpPostgres }); i >= 0 {
		server, _ := policy.ParsePostgres(door.Rows[i].Resource) // the document's check has seen to it
		if around := b.wayTo(server.Site); around != "" {
			return open("the app can reach the server without the door, by the row " + around)
		} else if roots, _ := b.host.Paths.Resolve(server.Roots); server.Roots != "" && b.everyone().Reach(roots.Real).Write {
			return open("the app can write sslrootcert, and so choose who is sent the password")
		} else if !server.Verified && !policy.IsLoopback(server.Site.Host) {
			hold.Note = "the server's certificate is not checked; take sslmode out of the URL"
		}
	}
	if door.Root == "" {
		return hold
	}
	if reach := b.everyone().Reach(door.Root); reach.Read || reach.Write {
		return open("the app can open the file without the door; keep it outside the app's folders")
	}
	if folder := b.everyone().Reach(filepath.Dir(door.Root)); folder.Write || folder.InWritable || folder.Read && !b.host.Bare {
		hold.Barrier = policy.Setting
		hold.Note = "mounts keep the app from the file and its journals, until another program replaces one; for a boundary, keep it outside the app's folders"
	}
	return hold
}

// describeDatabase gives a db door the rows that layers imposed on it and, if it is to check
// its server by them, the system's roots, which its sandbox does not show.
func (n *node) describeDatabase(config *startup.Config) {
	if n.door.Vocabulary() != "db" {
		return
	}
	if m := chain.Body[*policy.Manifest](n.session.Chain); m != nil {
		for _, layer := range m.Layers {
			for _, taken := range layer.Took {
				if taken.Imposed && taken.Of == n.door.Role() {
					config.Imposed = append(config.Imposed, taken.Row)
				}
			}
		}
	}
	for _, row := range n.door.Rows {
		if server, err := policy.ParsePostgres(row.Resource); err == nil && server.Mode == "verify-full" && server.Roots == "" {
			var system trust.Store
			system.AddSystem()
			config.Web.Roots = string(system.PEM()) + n.session.callerRoots()
		}
	}
}

// wayTo names a row that lets the app, or its commands, reach a server.
func (b *binding) wayTo(server policy.Site) string {
	for _, row := range b.chain.Rows() {
		if policy.MayCallKMS(row.Subject) { // it is a door's
			continue
		} else if port, err := row.Port(); err == nil && row.Op == policy.OpConnect && port == int(server.Port) {
			return row.String()
		} else if row.Op == policy.OpSocket && policy.IsLoopback(server.Host) && strings.Contains(strings.ToLower(row.Resource), "pgsql") {
			return row.String()
		}
		site, err := row.Site()
		suffix, wild := strings.CutPrefix(site.Host, "*")
		same := site.Host == server.Host || policy.IsLoopback(site.Host) && policy.IsLoopback(server.Host) || wild && !policy.IsLoopback(server.Host) && strings.HasSuffix(server.Host, suffix)
		if err == nil && strings.HasPrefix(row.Door, "sharness.net.") && site.Port == server.Port && same {
			return row.String()
		}
	}
	return ""
}

// holdCompanion gives the mask of a journal the hold of its database's, since a
// launch makes the file first if it has to.
func (b *binding) holdCompanion(row chain.Row) (_ policy.Hold, ok bool) {
	for _, n := range b.nodes {
		file := policy.QuotePattern(n.written.Root)
		if n.door.Vocabulary() == "db" && row.Op == policy.OpHide && row.Subject == "" && slices.Contains(policy.SQLiteCompanions(file), row.Resource) {
			return b.app.Hold(policy.Row{Op: policy.OpHide, Resource: file}), true
		}
	}
	return policy.Hold{}, false
}

// guardDatabase makes the companions of a database whose folder an app can reach,
// and binds the chain again, so that they are masked.
func (s *session) guardDatabase() (err error) {
	i := slices.IndexFunc(s.report.nodes, func(n *nodePlan) bool { return n.door.Vocabulary() == "db" && n.door.Root != "" })
	if i < 0 {
		return nil
	}
	file := s.report.nodes[i].door.Root
	if folder := s.report.everyone().Reach(filepath.Dir(file)); !folder.Read && !folder.Write && !s.Host.State.HasDatabase(file) || strings.HasSuffix(file, ".sql") {
		return nil
	}
	if s.companions, err = companions.Hold(file, s.Host.State); err != nil {
		return fmt.Errorf("the database cannot be used: %w", err)
	}
	report, err := bind(s.Chain, s.Host)
	if err != nil {
		return err
	}
	s.report = report
	for name := range s.companions.Inodes {
		if reach := report.everyone().Reach(name); reach.Read || reach.Write { // no row hides it, or it has gone again
			delete(s.companions.Inodes, name)
		}
	}
	return nil
}

// masked returns the files that a door may trust, or nil if it may trust its whole folder.
func (s *session) masked(door policy.Door) map[string]uint64 {
	if s.companions == nil || door.Vocabulary() != "db" {
		return nil
	}
	if _, hidden := s.companions.Inodes[door.Root]; !hidden { // --best-effort has launched it regardless
		return nil
	}
	return s.companions.Inodes
}

func (s *session) releaseDatabase() {
	if s.companions == nil {
		return
	}
	suspects, err := s.companions.Release()
	for _, name := range suspects {
		s.tell("warning: " + companions.Warning(name))
	}
	if err != nil {
		s.tell("the database's empty journals may be left: " + err.Error())
	}
}
