package bashrules

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// shareSites returns the subject whose rows in the net door the commands use. If
// the grants are theirs alone, so are the rows.
func (w *commands) shareSites(b *vocabulary.Builder) string {
	m, rows := b.Manifest, []policy.Row{}
	net := policy.DoorIn(m.Doors, b.Doors.SitesDoor())
	if net == nil {
		return ""
	} else if !w.Exclusive {
		return policy.RoleApp
	}
	for _, row := range net.Rows {
		everyone := row.Subject != "" || netsite.IsSetting(row.Op) && row.Op != netsite.OpResolve
		apps := slices.Contains(b.AppSites.Rows, row)
		if everyone || apps || row.Op == netsite.OpResolve {
			rows = append(rows, row)
		}
		if !everyone && (!apps || slices.Contains(b.AppSites.Others, row)) {
			row.Subject = Name
			rows = append(rows, row)
		}
	}
	net.Rows = rows
	if b.AppSites.Rows == nil {
		m.Edges = slices.DeleteFunc(m.Edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == net.Role() })
	}
	m.Edges = append(m.Edges, net.EdgeFrom(Name))
	return Name
}

// changing are the ops of rows that let a process change something, or limit how it does.
var changing = []policy.Op{policy.OpWrite, policy.OpReadOnly, policy.OpShield, policy.OpSocket, policy.OpDevice, policy.OpConnect}

// sandbox returns what a profile's commands get of the document's grants.
func (w *commands) sandbox(all policy.App, profile string) policy.App {
	s, readOnly := all, profile == ProfileAnalyse
	s.Limits.Seconds = w.seconds
	s.Env = slices.DeleteFunc(slices.Clone(all.Env), func(entry string) bool {
		return !slices.Contains(w.env, entry) && !strings.HasSuffix(entry, "="+netsite.ReplayStandIn)
	})
	s.Rows = slices.DeleteFunc(slices.Clone(all.Rows), func(r policy.Row) bool {
		return r.Op == policy.OpPublish || r.Op == policy.OpWatch || readOnly && slices.Contains(changing, r.Op)
	})
	if w.Programs != nil {
		s.ExecReadable, s.Rows = false, execOnly(s.Rows, w.Programs)
	}
	if all.Home != nil {
		s.Home = new(*all.Home)
		if readOnly { // or it could leave something for a later command to run
			s.Home.Name = policy.HomeTemporary
		}
	}
	return s
}

// strip leaves the app reading, and running its own program.
func (w *commands) strip(app *policy.App) {
	app.Rows = slices.DeleteFunc(app.Rows, func(r policy.Row) bool { return slices.Contains(changing, r.Op) })
	app.Rows, app.ExecReadable, app.DoorShell = execOnly(app.Rows, w.App.Exec), false, true
}

// execOnly changes rows so that only programs can be run. What could be run stays readable.
func execOnly(rows []policy.Row, programs []string) []policy.Row {
	for i := range rows {
		if rows[i].Op == policy.OpExec {
			rows[i].Op = policy.OpRead
		}
	}
	for _, program := range programs {
		rows = append(rows, policy.Row{Resource: program, Op: policy.OpExec})
	}
	return policy.Distinct(rows)
}
