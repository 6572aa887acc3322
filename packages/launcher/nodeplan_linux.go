package launcher

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// nodePlan is a door bound to this host.
type nodePlan struct {
	// written is the door as the manifest has it. In door, its paths are real ones.
	written, door policy.Door
	paths         hostpath.Resolver
	// program is sandbox.Self for a bundled node.
	program string
	plan    *sandbox.Plan
	// In reports, manner follows its name, and note each of its rows.
	manner, note string
	// whole, if set, is the hold of every row.
	whole *policy.Hold
}

func (b *binding) planNode(c policy.Confinement, h Host) (*nodePlan, error) {
	n := &nodePlan{written: *c.Door, door: *c.Door, paths: b.host.Paths, program: sandbox.Self}
	var err error
	if !n.door.IsRemote() && !h.Bundled(n.door.Exec) {
		if n.program, err = b.findProgram(n.door, h); err != nil {
			return nil, err
		}
		c.Mounts = append(slices.Clone(c.Mounts), policy.Mount{Kind: policy.MountBind, Path: n.program, Access: []policy.Access{policy.AccessExec}})
	}
	host := b.host
	host.BundledDoor = n.program == sandbox.Self
	if n.door.Vocabulary() == "db" { // in a view, SQLite's locks would not meet those of other programs
		host.View = nil
	}
	if err = n.bindPaths(); err == nil {
		n.plan, err = sandbox.Bind(c, host)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.door.Name, err)
	}
	return n, nil
}

// findProgram looks for a node beside this binary and then on PATH, but never
// where the app can write. On PATH it also passes over what an earlier app could
// have left there.
func (b *binding) findProgram(door policy.Door, h Host) (string, error) {
	candidates := []string{door.Exec}
	if !strings.Contains(door.Exec, "/") {
		candidates = h.places(door.Exec)
	}
	var passedOver error
	for _, candidate := range candidates {
		switch p, err := b.host.Paths.Resolve(candidate); {
		case !p.Mode.IsRegular() || p.Mode&0o111 == 0:
		case err != nil:
			passedOver = err
		case b.everyone().Reach(p.Real).Write:
			passedOver = fmt.Errorf("the app can write %q", p.Real)
		case candidate != door.Exec && !besideSelf(candidate) && b.host.Paths.Tainted(p.Real):
			passedOver = fmt.Errorf("an earlier app could write %q", p.Real)
		default:
			return p.Real, nil
		}
	}
	if passedOver != nil {
		return "", &Error{Exit: ExitRefused, Err: fmt.Errorf("%s is not started: %w", door.Name, passedOver), Hint: "install it outside the app's folders"}
	}
	return "", &Error{
		Exit: ExitNotInstalled, Err: fmt.Errorf("%s is not installed: there is no program %q", door.Name, door.Exec),
		Hint: InstallHint(door.Exec),
	}
}

// besideSelf reports whether a program is as much to be trusted as this one.
func besideSelf(program string) bool {
	self, err := os.Executable()
	return err == nil && filepath.Dir(self) == filepath.Dir(program)
}

// bindPaths gives a door that holds files real paths in place of symbolic ones.
func (n *nodePlan) bindPaths() (err error) {
	if n.door.IsRemote() { // its paths are not this host's
		return nil
	} else if n.door.Vocabulary() == "db" {
		return n.bindDatabase()
	} else if n.door.Vocabulary() != "fs" {
		return nil
	}
	bind := func(p *string, onHost bool) {
		if *p == "" || !onHost && path.IsAbs(*p) {
			return
		}
		resolved, failure := n.paths.Resolve(*p)
		if _, isLink := errors.AsType[*hostpath.LinkError](failure); isLink {
			err = failure
		}
		*p = resolved.Real
	}
	bind(&n.door.Root, true)
	onHost := n.door.Root == "/"
	n.door.Rows = slices.Clone(n.door.Rows)
	for i := range n.door.Rows {
		row := &n.door.Rows[i]
		if slices.Contains(policy.BucketOps(), row.Op) {
			continue
		}
		if bind(&row.Resource, onHost); row.Where == nil {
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

// hold says whether the kernel closes every other path to a row's resource.
func (n *nodePlan) hold(written policy.Row, app plans) policy.Hold {
	if n.whole != nil {
		return *n.whole
	}
	hold := policy.Hold{HeldBy: n.door.Name + n.manner, Barrier: policy.Boundary, Note: n.note}
	if written.Op == policy.OpProxy {
		hold.Note = "the proxy resolves the sites' names, so the door cannot check which address it dials"
	}
	if n.door.Root == "" || written.Where == nil || written.Where.Within != nil {
		return hold
	}
	// Not ==, which compares the conditions by address: each level of a saved chain has its own.
	row := n.door.Rows[slices.IndexFunc(n.written.Rows, func(r policy.Row) bool { return r.Op == written.Op && r.Resource == written.Resource })]
	onHost := filepath.Join(n.door.Root, row.Resource)
	info, err := os.Stat(onHost)
	open := func(why string) policy.Hold {
		return policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
	}
	switch reach := app.Reach(onHost); {
	case reach.Write || reach.WriteBeneath:
		return open("the app can write there without the door")
	case reach.InWritable && err == nil && !info.IsDir() && !written.Where.AppendOnly:
		return open("the door replaces a file by renaming, which would lift the mount that keeps the app out; guard its folder, or make it append only")
	case reach.InWritable:
		hold.Barrier, hold.Note = policy.Setting, "a mount inside a writable folder keeps the app out; move the path out of that folder for a boundary"
	}
	return hold
}

func (n *nodePlan) unheld(app plans) []string {
	if n.door.IsRemote() {
		return nil
	}
	unheld := n.plan.Unheld()
	if n.whole != nil && n.whole.Barrier == policy.Expectation {
		return append(unheld, "the rows of "+n.door.Name+": "+n.whole.Note)
	}
	for _, row := range n.written.Rows {
		if hold := n.hold(row, app); hold.Barrier == policy.Expectation {
			unheld = append(unheld, row.String()+": "+hold.Note)
		}
	}
	return unheld
}
