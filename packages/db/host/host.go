// Package dbhost is the db door's part of a launch. It says whether the door is the
// only way to its database, and keeps the app from SQLite's journals.
package dbhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/roots"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Config is what the hook tells a target.
type Config struct {
	// Masked is set if the root is a file in a folder that an app can reach. It has the
	// inode, by path, of each file there that the app is kept from.
	Masked map[string]uint64 `json:"masked,omitzero"`
	// Imposed has, as text, those of the target's rows that a layer added.
	Imposed []string `json:"imposed,omitzero"`
	Web     struct {
		// Roots are the system's and the caller's, in PEM, since the target's sandbox shows neither.
		Roots string `json:"roots,omitzero"`
	} `json:"web,omitzero"`
}

// Hook is the db door's.
type Hook struct{}

type door struct {
	*hook.Node
	session *hook.Session
	// hold is that of every row, unless the door is remote.
	hold     policy.Hold
	journals *journals
}

// Attach announces the journals that Acquire would make, since only a file that exists can be masked.
func (Hook) Attach(s *hook.Session, n *hook.Node) hook.Door {
	d := &door{Node: n, session: s}
	if file := s.Paths.Expand(n.Written.Root); d.hasJournals() && canCreateIn(filepath.Dir(file)) {
		n.Creates = dbrules.SideFiles(file)
	}
	return d
}

func (d *door) hasJournals() bool {
	return d.Door.Root != "" && !d.Door.IsRemote() && !strings.HasSuffix(d.Door.Root, ".sql")
}

func (d *door) Bind() error {
	if d.Door.IsRemote() {
		return nil
	}
	d.Start = hook.WithSession // it checks its rows against the tables, and opens its files
	if root := d.Door.Root; root != "" {
		p, err := d.session.Paths.Resolve(root)
		if info, linkErr := os.Lstat(d.session.Paths.Expand(root)); err == nil && (linkErr != nil || !info.Mode().IsRegular()) {
			err = errors.New("it is a link or a folder; name the file itself")
		}
		if err != nil {
			return fmt.Errorf("%s: the database %q cannot be used: %w", d.Door.Name, root, err)
		}
		d.Door.Root = p.Real
		d.Replaceable = dbrules.SideFiles(p.Real) // every program that uses the database removes and remakes them
	}
	if !d.needsMasks() {
		d.Creates = nil
	}
	d.hold = d.holdAll()
	if d.hold.Barrier == policy.Expectation {
		d.Unheld = []string{"the rows of " + d.Door.Name + ": " + d.hold.Note}
	}
	return nil
}

// needsMasks reports whether an app can reach the database's folder, or an earlier one could.
func (d *door) needsMasks() bool {
	if !d.hasJournals() {
		return false
	}
	folder := d.session.App.Reach(filepath.Dir(d.Door.Root))
	return folder.Read || folder.Write || hasRecord(d.session.State, d.Door.Root)
}

// CheckReview refuses a door that could change a file under review. The door has no
// view, since SQLite's locks there would not meet those of other programs.
func (d *door) CheckReview(folders []string) (warning string, _ error) {
	changes := slices.ContainsFunc(d.Door.Rows, func(r policy.Row) bool { return r.Op != dbrules.OpSelect && r.Op != dbrules.OpPostgres })
	if d.Door.Mode != policy.Live || !changes {
		return "", nil
	}
	if d.Door.Root != "" && slices.ContainsFunc(folders, func(folder string) bool { return policy.Within(d.Door.Root, folder) }) {
		return "", &policy.Refusal{
			Err:  fmt.Errorf("%q is under review, but the db door would change the real file at once", d.Door.Root),
			Hint: "allow only select on its tables, or add twin: true to the database to try the changes on a copy",
		}
	}
	return "the db door's changes are not under review, and are made at once; to try them on a copy, add twin: true", nil
}

func (d *door) Acquire() (err error) {
	if !d.needsMasks() {
		return nil
	}
	d.journals, err = holdJournals(d.Door.Root, d.session.State)
	if err != nil {
		return fmt.Errorf("the database cannot be used: %w", err)
	}
	for name := range d.journals.inodes {
		if reach := d.session.App.Reach(name); reach.Read || reach.Write { // no row hides it
			delete(d.journals.inodes, name)
		}
	}
	return nil
}

func (d *door) Configure() (startup.Extra, []*os.File, error) {
	config := Config{Imposed: d.imposed()}
	if d.journals != nil {
		d.journals.masked()
		if _, hidden := d.journals.inodes[d.Door.Root]; hidden { // --best-effort launches it regardless
			config.Masked = d.journals.inodes
		}
	}
	for _, row := range d.Door.Rows {
		if server, err := dbrules.ParsePostgres(row.Resource); err == nil && server.Mode == "verify-full" && server.Roots == "" {
			var system roots.Store
			system.AddSystem()
			own, _ := roots.OfCaller(d.session)
			config.Web.Roots = string(system.PEM()) + own
		}
	}
	extra, err := startup.NewExtra(config)
	return extra, nil, err
}

func (d *door) imposed() (rows []string) {
	if d.session.Manifest == nil {
		return nil
	}
	for _, layer := range d.session.Manifest.Layers {
		for _, taken := range layer.Took {
			if taken.Imposed && taken.Of == d.Door.Role() {
				rows = append(rows, taken.Row)
			}
		}
	}
	return rows
}

func (d *door) Open(context.Context, *wire.Client, bool) (func(), error) {
	if d.journals != nil {
		d.journals.opened()
	}
	return nil, nil
}

func (d *door) Close() {
	if d.journals == nil {
		return
	}
	warnings, err := d.journals.release()
	for _, warning := range warnings {
		d.session.Tell("warning: " + warning)
	}
	if err != nil {
		d.session.Tell("the database's empty journals may be left: " + err.Error())
	}
}
