package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Answer says whether the app may do one thing, and why.
type Answer struct {
	Op      policy.Op `json:"op"`
	Allowed bool      `json:"allowed"`
	// Row is the row that decides. Without one, Reason does.
	Row    *chain.Row `json:"row,omitzero"`
	Reason string     `json:"reason,omitzero"`
	// Grantable says that one more grant would allow what is refused.
	Grantable bool `json:"grantable"`
}

// Why asks each door about something other than a path. It returns false if none knows its kind.
func (r *Report) Why(subject string) (_ vocabulary.Decision, _ Answer, ok bool) {
	rows := r.Rows()
	for _, v := range r.chain.Doors() {
		decider, ok := v.(vocabulary.Decider)
		if !ok {
			continue
		}
		door, _ := r.chain.Door(v.Definition().Name)
		if d, ok := decider.Decide(subject, door, chain.OwnRows(rows)); ok {
			a := Answer{Op: d.Op, Allowed: d.Allowed, Reason: d.Reason, Grantable: !d.Allowed && d.Key != ""}
			decides := func(row chain.Row) bool { return d.Row != nil && row.Row.String() == d.Row.String() }
			if i := slices.IndexFunc(rows, decides); i >= 0 {
				a.Row = &rows[i]
			}
			return d, a, true
		}
	}
	return vocabulary.Decision{}, Answer{}, false
}

// WhyPath answers for reading, writing and running a path of the host, reached
// by that very name. To read a folder is to list it.
func (r *Report) WhyPath(h Host, name string) []Answer {
	h.Paths = h.PathsFor(r.chain)
	p, _ := h.Paths.Resolve(name)                   // it need not exist
	stateDir, _ := h.Paths.Resolve(string(h.State)) // a launch makes it, and then masks it
	reach, rows := r.Reach(p.Real), r.Rows()
	var read, write, exec, replaced bool
	missingLink := -1
	if r.app != nil {
		read, write, exec = r.app.Permits(p.Real, p.Mode.IsDir())
		replaced = r.app.Replaces(p.Real)
		missingLink = slices.IndexFunc(p.Links, func(link hostpath.Link) bool { return !r.app.Follows(link.At) })
	}
	deciding := func(ops ...policy.Op) *chain.Row { return closest(h.Paths, rows, p.Real, ops) }
	hide, readOnly := deciding(policy.OpHide), deciding(policy.OpReadOnly, policy.OpShield)
	closed := closedToUser(p) // such a file needs no mask
	read, exec = read && !closed, exec && (!closed || hide == nil)
	granting := map[policy.Op][]policy.Op{
		policy.OpRead:  {policy.OpRead, policy.OpExec, policy.OpDevice},
		policy.OpWrite: {policy.OpWrite, policy.OpDevice},
		policy.OpExec:  {policy.OpExec},
	}
	if m := chain.Body[*policy.Manifest](r.chain); m != nil && m.App.ExecReadable {
		granting[policy.OpExec] = granting[policy.OpRead]
	}
	answer := func(op policy.Op, permitted bool) Answer {
		a := Answer{Op: op}
		switch {
		case policy.Within(p.Real, stateDir.Real):
			a.Reason = "it is SHarness's own state, which no row can grant"
		case permitted && missingLink >= 0:
			a.Reason = fmt.Sprintf("the link %q is not there inside; the real path is allowed", p.Links[missingLink].At)
		case permitted:
			a.Allowed, a.Row = true, deciding(granting[op]...)
			if a.Row == nil {
				a.Reason = "the sandbox gives it, for the programs that may run or for a grant beside it"
			}
		case hide != nil:
			a.Row = hide
		case op == policy.OpWrite && readOnly != nil:
			a.Row = readOnly
		case op == policy.OpRead && closed:
			a.Reason = "its permissions do not let your own user read it"
		case reach.Hidden:
			a.Reason, a.Grantable = "it is masked, as another worktree or as a file of the system or a toolchain that may hold credentials", true
		case replaced:
			a.Reason = "the app has its own in that place, and no row can grant the host's"
		case r.Mode == ModeBare && op != policy.OpWrite && deciding(op) != nil:
			a.Reason = "without namespaces, a folder with something hidden or private beneath it is granted only entry by entry"
		case reach.Private:
			a.Reason, a.Grantable = "the app has a private folder or file in that place, and no row grants the host's", true
		default:
			a.Reason, a.Grantable = "no row grants it", true
		}
		return a
	}
	return []Answer{answer(policy.OpRead, read), answer(policy.OpWrite, write), answer(policy.OpExec, exec)}
}

func closedToUser(p hostpath.Path) bool {
	if !p.Mode.IsRegular() && !p.Mode.IsDir() { // to open a device or a pipe is an act
		return false
	}
	f, err := os.Open(p.Real)
	if err == nil {
		f.Close()
	}
	return os.IsPermission(err)
}

// closest returns the app's row of one of ops whose resource is nearest above path.
func closest(paths hostpath.Resolver, rows []chain.Row, path string, ops []policy.Op) (best *chain.Row) {
	longest := -1
	for i, row := range rows {
		if row.Door != "" || row.Subject != "" || !slices.Contains(ops, row.Op) {
			continue
		}
		var roots []string
		for _, at := range paths.Meanings(row.Resource) {
			if p, _ := paths.Resolve(at); at == row.Resource || !slices.Contains([]policy.Op{policy.OpRead, policy.OpWrite, policy.OpExec}, row.Op) { // where it is, or would be
				roots = append(roots, p.Real)
			}
		}
		if row.Op == policy.OpHide {
			roots, _ = paths.Glob(row.Resource) // the plan was bound with the same result
			for j, root := range roots {
				roots[j], _ = filepath.EvalSymlinks(root)
			}
		}
		for _, root := range roots {
			if root != "" && policy.Within(path, root) && len(root) > longest {
				best, longest = &rows[i], len(root)
			}
		}
	}
	return best
}
