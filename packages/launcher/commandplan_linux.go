package launcher

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// plans answers for the app and its commands together, since it directs them.
type plans []*sandbox.Plan

func (b *binding) everyone() plans { return append(plans{b.app}, b.commands...) }

func (all plans) Reach(path string) (sum sandbox.Reach) {
	for _, p := range all {
		r := p.Reach(path)
		sum.Read, sum.Write = sum.Read || r.Read, sum.Write || r.Write
		sum.WriteBeneath, sum.InWritable = sum.WriteBeneath || r.WriteBeneath, sum.InWritable || r.InWritable
	}
	return sum
}

func (all plans) Writable() (paths []string) {
	for _, p := range all {
		paths = append(paths, p.Writable()...)
	}
	return paths
}

func (all plans) CanWrite(path string) bool {
	return slices.ContainsFunc(all, func(p *sandbox.Plan) bool { return p.CanWrite(path) })
}

// bindCommand gives commands a lasting home beside the app's, which holds its sign-in.
func bindCommand(c policy.Confinement, host sandbox.Host) (*sandbox.Plan, error) {
	host.Homes = filepath.Join(host.Homes, "commands")
	plan, err := sandbox.Bind(c, host)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Role, err)
	}
	return plan, nil
}

// planCommands comes first, so that the app's grants follow no link that a command can write.
func (b *binding) planCommands(m *policy.Mechanisms) error {
	for _, c := range m.Commands {
		plan, err := bindCommand(c, b.appHost())
		if err != nil {
			return err
		}
		b.commands = append(b.commands, plan)
	}
	if writable, earlier := b.commands.Writable(), b.host.Paths.Written; writable != nil {
		b.host.Paths.Written = func(dir string) bool { return slices.Contains(writable, dir) || earlier(dir) }
	}
	return nil
}

const (
	argsNote   = "the door checks the words that it is sent; a script or a descendant can run the same command unseen"
	loaderNote = "without namespaces, any readable program can be run through the dynamic loader"
)

// reportCommands adds what is not held for commands.
func (r *Report) reportCommands(m *policy.Mechanisms) {
	r.besideBash = r.holdBesideBash()
	for _, plan := range r.commands {
		for _, row := range plan.Unheld() {
			if !slices.Contains(r.Unheld, row) {
				r.Unheld = append(r.Unheld, row)
			}
		}
	}
	for _, p := range m.Processes[1:] {
		for _, row := range p.Door.Rows {
			if p.Role == policy.RoleBash && row.Op == policy.OpArgs {
				r.Warnings = append(r.Warnings, fmt.Sprintf("the row %q is only an expectation: %s", row.Op+" "+policy.Op(row.Resource), argsNote))
			}
		}
	}
	if r.Mode == ModeBare && m.Processes[0].DoorShell {
		r.Warnings = append(r.Warnings, "the bash door is not the app's only shell: "+loaderNote+", still within the app's grants")
	}
}

// holdCommand answers for a row of the bash door, or of a command's sandbox.
func (b *binding) holdCommand(row chain.Row) (_ policy.Hold, ok bool) {
	m := mechanisms(b.chain)
	ofDoor := policy.RoleOf(row.Door) == policy.RoleBash
	switch i := slices.IndexFunc(m.Commands, func(c policy.Confinement) bool { return c.Role == row.Subject }); {
	case row.Op == policy.OpExec && b.host.Bare && (ofDoor || row.Subject == "" && m.Processes[0].DoorShell):
		return policy.Hold{HeldBy: "landlock", Barrier: policy.Setting, Note: loaderNote}, true
	case ofDoor && row.Op == policy.OpArgs:
		return policy.Hold{HeldBy: row.Door, Barrier: policy.Expectation, Note: argsNote}, true
	case ofDoor && !m.Processes[0].DoorShell:
		hold := b.besideBash
		hold.HeldBy = row.Door
		return hold, true
	case i >= 0 && row.Door == "":
		return b.commands[i].Hold(row.Row), true
	}
	return policy.Hold{}, false
}
