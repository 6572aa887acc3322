package launcher

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/multicall"
)

// nodeOf returns the door that has a row, or nil.
func (b *binding) nodeOf(row chain.Row) *nodePlan {
	if i := slices.IndexFunc(b.nodes, func(n *nodePlan) bool { return n.Written.Name == row.Door }); i >= 0 {
		return b.nodes[i]
	}
	return nil
}

// hold says what holds a row on this host.
func (b *binding) hold(row chain.Row) policy.Hold {
	if b.app == nil {
		return hook.Unheld(sandbox.ErrUnsupported.Error())
	}
	return multicall.Weaken(b.host.Paths, row.Row, b.holder(row))
}

func (b *binding) holder(row chain.Row) policy.Hold {
	if row.Op == chain.OpCap && row.Resource == "seconds" {
		return policy.Hold{HeldBy: "the launcher's timer", Barrier: policy.Boundary}
	}
	if n := b.nodeOf(row); n != nil {
		return b.holdAtDoor(n, row.Row)
	}
	if i := slices.IndexFunc(b.mechanisms.Commands, func(c policy.Confinement) bool { return c.Role == row.Subject }); i >= 0 {
		return b.commands[i].Hold(row.Row)
	}
	for _, h := range hooksOf[hook.AppHolder](b) {
		if hold, ok := h.HoldApp(row.Row); ok && row.Subject == "" {
			return hold
		}
	}
	return b.app.Hold(row.Row)
}

// uncovered says what a row's holder leaves open on any host. What this host adds is in the row's note.
func (b *binding) uncovered(row chain.Row) string {
	switch n := b.nodeOf(row); {
	case row.HeldBy == "nothing" || row.Barrier == policy.Expectation:
		return ""
	case n != nil:
		return n.hook.Uncovered(row.Row)
	case row.Op == chain.OpCap:
		return "disk space and the share of CPU, which have no cap"
	}
	return sandbox.Uncovered(row.Op)
}

func (b *binding) holdAtDoor(n *nodePlan, row policy.Row) policy.Hold {
	if n.Door.IsRemote() {
		return n.hook.Hold(row, n.holdRemote(row, b.mechanisms.Processes[0]))
	}
	return n.hook.Hold(row, b.holdLocal(n, row))
}

// holdLocal says whether the kernel closes every other way to a resource beneath a door's root.
func (b *binding) holdLocal(n *nodePlan, written policy.Row) policy.Hold {
	hold := policy.Hold{HeldBy: n.Door.Name, Barrier: policy.Boundary}
	if n.Door.Root == "" || written.Where == nil || written.Where.Within != nil {
		return hold
	}
	// Not ==, which compares the conditions by address: each level of a saved chain has its own.
	row := n.Door.Rows[slices.IndexFunc(n.Written.Rows, func(r policy.Row) bool { return r.Op == written.Op && r.Resource == written.Resource })]
	onHost := filepath.Join(n.Door.Root, row.Resource)
	info, err := os.Stat(onHost)
	switch reach := b.everyone().Reach(onHost); {
	case reach.Write || reach.WriteBeneath:
		return hook.Unheld("the app can write there without the door")
	case reach.InWritable && err == nil && !info.IsDir() && !written.Where.AppendOnly:
		return hook.Unheld("the door replaces a file by renaming, which would lift the mount that keeps the app out; guard its folder, or make it append only")
	case reach.InWritable:
		hold.Barrier, hold.Note = policy.Setting, "a mount inside a writable folder keeps the app out; move the path out of that folder for a boundary"
	}
	return hold
}

// unheld names what nothing holds of a door's sandbox and rows.
func (b *binding) unheld(n *nodePlan) []string {
	if n.Door.IsRemote() {
		return nil
	}
	unheld := slices.Concat(n.plan.Unheld(), n.Unheld)
	for _, row := range n.Written.Rows {
		if hold := b.holdAtDoor(n, row); n.Unheld == nil && hold == hook.Unheld(hold.Note) {
			unheld = append(unheld, row.String()+": "+hold.Note)
		}
	}
	return unheld
}
