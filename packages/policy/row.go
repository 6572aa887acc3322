package policy

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// Operations of the net door's rows.
const (
	OpTLS     Op = "tls"     // TLS, with the site's name as its SNI
	OpHTTP    Op = "http"    // plain HTTP, with the site's name as every Host
	OpTCP     Op = "tcp"     // anything, but TLS and HTTP are checked as above
	OpResolve Op = "resolve" // pins the resource, a host, to [Where.Address]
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

// Where is the closed language of conditions on a row. All that are set must hold.
type Where struct {
	// Never refuses every request that the row covers.
	Never bool `json:"never,omitzero"`
	// Within refuses every resource outside these subtrees.
	Within        []string `json:"within,omitzero"`
	AppendOnly    bool     `json:"append_only,omitzero"`
	MaxBytes      *int64   `json:"max_bytes,omitzero"`
	RefuseSecrets bool     `json:"refuse_secrets,omitzero"`
	Section       *Section `json:"section,omitzero"`
	// Schema is a JSON Schema that the content must fit.
	Schema jsontext.Value `json:"schema,omitzero"`
	Range  *Range         `json:"range,omitzero"`
	Count  *Count         `json:"count,omitzero"`
	Total  *Total         `json:"total,omitzero"`
	// After names a resource that must exist first.
	After string `json:"after,omitzero"`
	// Approval makes a request wait for the person, for ApprovalSeconds if that is set.
	Approval        bool  `json:"approval,omitzero"`
	ApprovalSeconds int64 `json:"approval_seconds,omitzero"`
	// Executable lets a request set a file's execute bit.
	Executable bool `json:"executable,omitzero"`
	// Methods are the only HTTP methods that a site's row allows.
	Methods []string `json:"methods,omitzero"`
	// Names are the only models, or tools, that a row of the llm door allows.
	Names []string `json:"names,omitzero"`
	// Address is the IP address of an [OpResolve] row.
	Address string `json:"address,omitzero"`
	// Secret names a secret that the door gets from the kms. On a site's row the
	// net door swaps the secret's stand-in for its value, on that site alone.
	Secret string `json:"secret,omitzero"`
	// Columns are the only ones of a table that may be used, and Hide those that may not.
	Columns []string `json:"columns,omitzero"`
	Hide    []string `json:"hide,omitzero"`
	// Records is a filter, for [ParseFilter], that each record must pass.
	Records jsontext.Value `json:"records,omitzero"`
	// Once names the columns of a key that may be used once.
	Once []string `json:"once_per,omitzero"`
}

// Section is the only part of a text that may change: what lies between the
// lines Begin and End, or lines FirstLine to LastLine, counted from 1.
type Section struct {
	Begin     string `json:"begin,omitzero"`
	End       string `json:"end,omitzero"`
	FirstLine int64  `json:"first_line,omitzero"`
	LastLine  int64  `json:"last_line,omitzero"`
}

// Range bounds the number in a field of the content.
type Range struct {
	Field string `json:"field"`
	Min   *int64 `json:"min,omitzero"`
	Max   *int64 `json:"max,omitzero"`
}

// Count allows Max requests in any span of Seconds, or in the whole session.
type Count struct {
	Max     int64 `json:"max"`
	Seconds int64 `json:"seconds,omitzero"`
}

// Total allows the numbers in Field, or without one the bytes written, to add up
// to Max in any span of Seconds, or in the whole session.
type Total struct {
	Field   string `json:"field,omitzero"`
	Max     int64  `json:"max"`
	Seconds int64  `json:"seconds,omitzero"`
}

func (c *checker) rows(at string, rows []Row) {
	for i, r := range rows {
		at := index(at, i)
		c.require(r.Subject == "" || isRole(r.Subject), at+"/subject", `must be a role such as "app" or "fs/disk"`)
		c.require(r.Resource != "" && !hasControl(r.Resource), at+"/resource", "is required, without control characters")
		c.require(r.Op == OpAny || isName(string(r.Op)), at+"/op", `must be "*" or the name of an operation`)
		if r.Where != nil {
			r.Where.check(c, at+"/where")
		}
	}
}

func isRole(s string) bool { return len(s) <= 128 && consistsOf(s, "/_-") }

func (w *Where) check(c *checker, at string) {
	w.checkTables(c, at)
	each(c, at+"/within", w.Within, checkPath)
	each(c, at+"/names", w.Names, checkModelName)
	each(c, at+"/methods", w.Methods, checkMethod)
	c.require(w.Methods == nil || len(w.Methods) > 0, at+"/methods", "must name a method")
	c.limit(at+"/max_bytes", w.MaxBytes)
	c.limit(at+"/approval_seconds", &w.ApprovalSeconds)
	c.require(w.Approval || w.ApprovalSeconds == 0, at+"/approval_seconds", `needs "approval": true`)
	c.require(w.Schema == nil || w.Schema.Kind() == '{', at+"/schema", "must be a JSON Schema object")
	if w.After != "" {
		c.add(at+"/after", checkPath(w.After))
	}
	if w.Address != "" {
		c.add(at+"/address", checkAddress(w.Address))
	}
	if w.Secret != "" {
		c.add(at+"/secret", CheckSecretName(w.Secret))
	}
	if s := w.Section; s != nil {
		markers := s.Begin != "" && s.End != "" && s.FirstLine == 0 && s.LastLine == 0
		lines := s.Begin == "" && s.End == "" && s.FirstLine >= 1 && s.LastLine >= s.FirstLine
		c.require(markers || lines, at+"/section", "needs either begin and end, or first_line and last_line in order")
	}
	if r := w.Range; r != nil {
		c.require(r.Field != "" && (r.Min != nil || r.Max != nil), at+"/range", "needs a field, and a min or a max")
		c.require(r.Min == nil || r.Max == nil || *r.Min <= *r.Max, at+"/range", "has its min above its max")
	}
	if n := w.Count; n != nil {
		c.require(n.Max >= 0 && n.Seconds >= 0, at+"/count", "must not be negative")
	}
	if n := w.Total; n != nil {
		c.require(n.Max >= 0 && n.Seconds >= 0, at+"/total", "must not be negative")
	}
}
