package policy

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// The roles that are not doors.
const (
	RoleApp      = "app"
	RoleLauncher = "launcher"
)

// Op is what a row is about. Each door has operations of its own.
type Op string

// OpAny matches every operation of a door.
const OpAny Op = "*"

// IsMask reports whether an op of the app's rows takes away or watches, and grants nothing.
func (op Op) IsMask() bool {
	return slices.Contains([]Op{OpGit, OpHide, OpReadOnly, OpShield, OpWatch, OpReview}, op)
}

// Operations of the app's own rows, which the kernel holds.
const (
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpExec     Op = "exec"
	OpHide     Op = "hide"      // the resource is a pattern
	OpReadOnly Op = "read_only" // takes write away beneath a writable folder
	OpShield   Op = "shield"    // read-only where the host can, and watched everywhere
	OpWatch    Op = "watch"     // changes are reported at exit; the resource is a pattern
	OpReview   Op = "review"    // writes beneath the path are kept aside until the person applies them
	OpSocket   Op = "socket"    // connect to a Unix socket of the host
	OpDevice   Op = "device"
	OpGit      Op = "git"     // a git folder, in which what git would run is set aside
	OpConnect  Op = "connect" // "tcp:443" on the host's own network
	OpPublish  Op = "publish" // "tcp:3000" is reachable from the host's loopback
)

// Row is one rule. A resource that is a path covers its subtree.
type Row struct {
	// Subject is the role that the row is for. Empty means the app alone.
	Subject  string `json:"subject,omitzero"`
	Resource string `json:"resource"`
	Op       Op     `json:"op"`
	Where    *Where `json:"where,omitzero"`
}

// String names the row in a refusal or a report.
func (r Row) String() string {
	words := []string{string(r.Op), r.Resource}
	if r.Subject != "" {
		words = append([]string{r.Subject + ":"}, words...)
	}
	if r.Where != nil {
		if text, err := json.Marshal(r.Where); err == nil {
			words = append(words, "where", string(text))
		}
	}
	return strings.Join(words, " ")
}

// For returns the role that the row is for.
func (r Row) For() string { return cmp.Or(r.Subject, RoleApp) }

// Conditions returns a copy of the row's, which is zero if it has none.
func (r Row) Conditions() Where { return *cmp.Or(r.Where, new(Where)) }

// With returns the row with these conditions, or with none if w is zero.
func (r Row) With(w Where) Row {
	r.Where = &w
	if reflect.ValueOf(w).IsZero() {
		r.Where = nil
	}
	return r
}

// WithOp returns a new list of the rows that have one of ops.
func WithOp(rows []Row, ops ...Op) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !slices.Contains(ops, r.Op) })
}

// Rows checks the form of a door's rows.
func (c *Checker) Rows(at string, rows []Row) {
	for i, r := range rows {
		at := Index(at, i)
		c.Require(r.Subject == "" || IsRole(r.Subject), at+"/subject", `must be a role such as "app" or "fs/disk"`)
		c.Require(r.Resource != "" && !HasControl(r.Resource), at+"/resource", "is required, without control characters")
		c.Require(r.Op == OpAny || IsName(string(r.Op)), at+"/op", `must be "*" or the name of an operation`)
		c.Where(at+"/where", r.Where)
	}
}

// IsRole reports whether s has the form of a role.
func IsRole(s string) bool { return len(s) <= 128 && ConsistsOf(s, "/_-") }
