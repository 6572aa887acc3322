// Package fshost is the fs door's part of a launch. It gives the door real paths, and
// has the disk target serve the guarded ones as mounts.
package fshost

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Config is what the hook tells the bundled disk target.
type Config struct {
	// Hidden has patterns of real paths that it must not show, whenever they appear.
	Hidden []string `json:"hidden,omitzero"`
	// InPlace has the files that it must not replace by renaming, since each is a mount point.
	InPlace []string `json:"in_place,omitzero"`
}

// The target that can serve a mount.
const (
	diskNode = "sharness.fs.disk"
	diskExec = "sharness-ai-fs-disk"
)

// Hook is the fs door's.
type Hook struct{}

type door struct {
	*hook.Node
	session *hook.Session
	hidden  []string
}

// Attach offers the guarded paths as mounts. The documents stay as they are: a mount
// gives only what the app's edge to the door gives already.
func (Hook) Attach(s *hook.Session, n *hook.Node) hook.Door {
	d := &door{Node: n, session: s}
	hasEdge := slices.ContainsFunc(s.Mechanisms.Edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == n.Door.Role() })
	for _, need := range n.Door.Needs {
		if hasEdge && n.Door.Name == diskNode && d.isHostDisk() && need.Op == policy.OpWrite {
			n.Mounts = append(n.Mounts, need.Resource)
		}
	}
	return d
}

// isHostDisk reports whether the door is the bundled disk target, over the host's own paths.
func (d *door) isHostDisk() bool { return d.Bundled && d.Door.Exec == diskExec && d.Door.Root == "/" }

// Bind puts real paths in place of symbolic ones.
func (d *door) Bind() (err error) {
	if d.Door.IsRemote() { // its paths are not this host's
		return nil
	}
	bind := func(p *string, onHost bool) {
		if *p == "" || !onHost && path.IsAbs(*p) {
			return
		}
		resolved, failure := d.session.Paths.Resolve(*p)
		if resolved.TaintedLink {
			err = fmt.Errorf("%s: %w", d.Door.Name, failure)
		}
		*p = resolved.Real
	}
	bind(&d.Door.Root, true)
	onHost := d.Door.Root == "/"
	d.Door.Rows = slices.Clone(d.Door.Rows)
	for i := range d.Door.Rows {
		row := &d.Door.Rows[i]
		if slices.Contains(fsrules.BucketOps(), row.Op) {
			continue
		}
		bind(&row.Resource, onHost)
		if row.Where == nil {
			continue
		}
		row.Where = new(*row.Where)
		row.Where.Within = slices.Clone(row.Where.Within)
		bind(&row.Where.After, onHost)
		for j := range row.Where.Within {
			bind(&row.Where.Within[j], onHost)
		}
	}
	return err
}

// Hold keeps the launcher's answer, which covers every door that has a root.
func (*door) Hold(_ policy.Row, usual policy.Hold) policy.Hold { return usual }

func (d *door) Uncovered(policy.Row) string {
	if d.Door.Name == fsrules.NodeS3 {
		return "what others do to the bucket, and a key for it in a file that the app can read"
	}
	return "writes by processes outside the sandbox"
}

// HoldApp answers for a hidden pattern that lies in a mounted folder.
func (d *door) HoldApp(row policy.Row) (_ policy.Hold, ok bool) {
	if row.Op != policy.OpHide {
		return policy.Hold{}, false
	}
	pattern := d.realPattern(row.Resource)
	ok = slices.ContainsFunc(d.session.App.Mounts(), func(m hook.Mount) bool {
		return m.Own && strings.HasPrefix(pattern, policy.QuotePattern(m.Path)+"/")
	})
	hold := policy.Hold{HeldBy: diskNode, Barrier: policy.Boundary}
	if folder, _ := d.session.Paths.SplitPattern(pattern); ok && d.session.App.OwnReach(folder).InWritable {
		hold.Barrier, hold.Note = policy.Setting, "it lies in a guarded folder, whose mount is lost if the host replaces the folder"
	}
	return hold, ok
}

// realPattern follows the links in the part of a pattern that has no wildcard.
func (d *door) realPattern(pattern string) string {
	folder, rest := d.session.Paths.SplitPattern(pattern)
	if p, _ := d.session.Paths.Resolve(folder); p.Real != "" { // where it is, or would be
		folder = p.Real
	}
	return path.Join(policy.QuotePattern(folder), rest)
}

func (d *door) Configure() (startup.Extra, []*os.File, error) {
	if !d.isHostDisk() {
		return nil, nil, nil
	}
	config := Config{Hidden: d.hidden}
	for _, m := range d.session.App.Mounts() {
		if !m.Dir {
			config.InPlace = append(config.InPlace, m.Path)
		}
	}
	extra, err := startup.NewExtra(config)
	return extra, nil, err
}

// Prepare resolves the hidden patterns now, since the app may have moved a link by the door's first use.
func (d *door) Prepare() error {
	for _, m := range d.session.Mechanisms.Processes[0].Mounts {
		if m.Kind != policy.MountHide || !d.isHostDisk() {
			continue
		}
		for _, pattern := range d.session.Paths.Patterns(m.Path) {
			d.hidden = append(d.hidden, d.realPattern(pattern))
		}
	}
	return nil
}
