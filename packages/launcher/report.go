package launcher

import (
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// Mode is the set of mechanisms that a launch uses.
type Mode string

// The modes.
const (
	ModeFull Mode = "full" // namespaces, Landlock and seccomp
	ModeBare Mode = "bare" // Landlock and seccomp alone
)

// Report says how this host holds a chain.
type Report struct {
	// Mode is empty on a system that launches nothing.
	Mode Mode
	// Cause says why the mode is bare, unless [Host.Bare] asked for that.
	Cause string
	// Unheld names each row that nothing would hold, with the reason.
	Unheld []string
	// Warnings are what the person should know before the launch.
	Warnings []string
	// Notes say where the app's view differs from what the person may expect.
	Notes []string
	// Weaknesses are what this host leaves open that a newer one would close.
	Weaknesses []string
	// Reviewed are the real folders that get a copy-on-write view.
	Reviewed []string
	// Workspace is its real path, if there is one.
	Workspace string

	binding
}

// Rows returns every row with its origin and holder.
func (r *Report) Rows() []chain.Row {
	rows := r.chain.Rows()
	for i, row := range rows {
		rows[i].Hold = r.hold(row)
		rows[i].Uncovered = r.uncovered(rows[i])
	}
	return rows
}

// Reach says what the app can do with a real path.
func (r *Report) Reach(path string) sandbox.Reach {
	if r.app == nil {
		return sandbox.Reach{}
	}
	return r.app.Reach(path)
}
