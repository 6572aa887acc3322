package launcher

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/launcher/chain"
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

// WhyPath answers for reading, writing and running a real path of the host.
func (r *Report) WhyPath(h Host, path string) []Answer {
	reach, rows := r.Reach(path), r.Rows()
	deciding := func(ops ...policy.Op) *chain.Row { return closest(h.Paths, rows, path, ops) }
	stateDir, _ := h.Paths.Resolve(string(h.State)) // where it is, or would be
	answers := []Answer{{Op: policy.OpRead, Allowed: reach.Read}, {Op: policy.OpWrite, Allowed: reach.Write}, {Op: policy.OpExec, Allowed: reach.Exec}}
	granting := map[policy.Op][]policy.Op{
		policy.OpRead:  {policy.OpRead, policy.OpExec, policy.OpDevice},
		policy.OpWrite: {policy.OpWrite, policy.OpDevice},
		policy.OpExec:  {policy.OpExec},
	}
	if m := chain.Body[*policy.Manifest](r.chain); m != nil && m.App.ExecReadable {
		granting[policy.OpExec] = granting[policy.OpRead]
	}
	for i := range answers {
		a := &answers[i]
		hide, readOnly := deciding(policy.OpHide), deciding(policy.OpReadOnly, policy.OpShield)
		switch {
		case a.Allowed:
			if a.Row = deciding(granting[a.Op]...); a.Row == nil {
				a.Reason = "the programs that may run need it"
			}
		case policy.Within(path, stateDir.Real):
			a.Reason = "it is SHarness's own state, which no row can grant"
		case hide != nil:
			a.Row = hide
		case a.Op == policy.OpWrite && readOnly != nil:
			a.Row = readOnly
		case reach.Private:
			a.Reason, a.Grantable = "the app has a private folder or file in that place, and no row grants the host's", true
		default:
			a.Reason, a.Grantable = "no row grants it", true
		}
	}
	return answers
}

// closest returns the app's row of one of ops whose resource is nearest above path.
func closest(paths hostpath.Resolver, rows []chain.Row, path string, ops []policy.Op) (best *chain.Row) {
	longest := -1
	for i, row := range rows {
		if row.Door != "" || row.Subject != "" || !slices.Contains(ops, row.Op) {
			continue
		}
		p, _ := paths.Resolve(row.Resource) // where it is, or would be
		roots := []string{p.Real}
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

// WhySite answers for a connection. It looks no name up, so where the verdict
// depends on the address, Reason says so.
func (r *Report) WhySite(want policy.Site) Answer {
	rows := r.Rows()
	return qualify(decideSite(want, rows), want, rows)
}

func decideSite(want policy.Site, rows []chain.Row) Answer {
	a := Answer{Op: want.Op, Reason: "no row lists it", Grantable: true}
	for i, row := range rows {
		if port, err := row.Port(); err == nil && row.Op == policy.OpConnect && port == int(want.Port) {
			return Answer{Op: want.Op, Allowed: true, Row: &rows[i]}
		}
		site, err := row.Site()
		if err != nil || !grantsRequests(row, site, want) || site.Port != want.Port || site.Op != want.Op && site.Op != policy.OpTCP && want.Op != policy.OpTCP {
			continue
		}
		suffix, wildcard := strings.CutPrefix(site.Host, "*")
		switch {
		case sameHost(site.Host, want.Host):
			return Answer{Op: want.Op, Allowed: true, Row: &rows[i]}
		case wildcard && strings.HasSuffix(want.Host, suffix) && !sameHost(want.Host, "localhost"):
			a = Answer{Op: want.Op, Allowed: true, Row: &rows[i], Reason: "if its address is public"}
		}
	}
	return a
}

func sameHost(a, b string) bool {
	local := []string{"localhost", "127.0.0.1", "::1"}
	return a == b || slices.Contains(local, a) && slices.Contains(local, b)
}
