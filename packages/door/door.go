package door

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The types that a door's author meets in the kit's other packages.
type (
	Verdict = wire.Verdict
	Client  = wire.Client
	Socket  = startup.Socket
)

// Door is a node: a door with its target, or a level.
type Door struct {
	// Name is the target's, such as "sharness.echo.plain".
	Name string
	Mode policy.Mode
	// Accepts and Emits are the text of ACCEPTS.json and EMITS.json.
	Accepts, Emits []byte
	// Vectors, if set, is the door's conformance suite.
	Vectors []byte
	// Settings are the ops of rows that set the target up, beside the contract's.
	// GET /v0/policy leaves them out, so a twin shows the app the same rows.
	Settings []policy.Op
	// CheckExtra is [startup.CheckExtra] for the struct that the door's hook sends. If it is nil, none may.
	CheckExtra func(startup.Extra) error
	// Open prepares the node to serve. It must refuse a row that it cannot hold.
	// It is nil in a door's own module, whose serve command starts a target's program.
	Open func(Setup) (Service, error)
	// Confine, if set, is called when the node serves alone, after Open and before
	// any request. It should leave the process only these folders.
	Confine func(folders ...string) error
	// Flags are those that serve takes beside the usual ones.
	Flags []Flag

	// The rest is about serving other machines, with --config.

	// LocalOnly, if set, is why the node cannot.
	LocalOnly error
	// HoldsSecrets makes secrets a required part of that file. Any other node refuses them.
	HoldsSecrets bool
	// Unbound is for a compiler, which is asked before there is a manifest.
	Unbound bool
}

// Setup is what a node is opened with.
type Setup struct {
	// Root is the folder that resources are rooted at, if there is one.
	Root string
	// Private are the paths of a node that serves alone: its keys, log and approval socket,
	// and its next policy. A door that serves Root's files must keep callers from them.
	Private []string
	// Policy has only rows whose op is in the contract, or is a setting.
	Policy wire.DoorPolicy
	// Audit records a plain face's verdict; the kit records those of routes. If
	// the line cannot be written the node stops.
	Audit func(audit.Entry)
	// Ask waits for the person, and reports whether they said yes in time.
	Ask func(context.Context, approval.Question) bool
	// Extra is what the door's hook tells it; see [startup.ReadExtra].
	Extra startup.Extra
	// StandIns has, by a secret's name, the text that the app holds in its place.
	StandIns map[string]string
	// Secret asks the kms for a secret's value, under a one-time key. Every call is
	// one unwrap, and a refusal is a [Verdict]. It is nil without an edge to the kms.
	Secret func(ctx context.Context, name string) ([]byte, error)
	// KMS is the rest of that edge, such as a vault's keys.
	KMS *keys.Client // a published name
	// Edges has a client for each door that the node may call, by its vocabulary: "net".
	Edges map[string]*Client
	// Start asks the launcher for a command in the sandbox of a role, such as
	// "bash/build". It is nil unless the node is the bash door of a launch.
	Start func(ctx context.Context, role string, c startup.Command) (*startup.Process, error)
	// Manifest is the hash that the session's calls are bound to.
	Manifest policy.Hash
	// SecretFiles has each secret's file by its name, for a kms that serves other machines.
	SecretFiles map[string]string
}

// TakeRows removes the rows that have one of ops, such as a target's own, and returns them.
func (s *Setup) TakeRows(ops ...policy.Op) []policy.Row {
	all := s.Policy.Rows
	s.Policy.Rows = slices.DeleteFunc(slices.Clone(all), func(r policy.Row) bool { return slices.Contains(ops, r.Op) })
	return policy.WithOp(all, ops...)
}

// Service is an open node. It has a handler for each route and face of its contract.
type Service struct {
	Routes map[policy.Op]Handler
	Faces  map[policy.Face]Face
	// Close, if set, is called when the node stops with no request in hand.
	Close func()
}

// Face serves one socket of a plain face, in a goroutine of its own. When ctx ends
// the kit closes the socket and waits briefly for the call to return. An error
// before then stops the node.
type Face func(ctx context.Context, socket Socket) error

// Hello returns what the node answers to GET /v0/hello.
func (d Door) Hello() (wire.Hello, error) {
	hello, _, err := d.describe()
	return hello, err
}

func (d Door) describe() (wire.Hello, *contract.Contract, error) {
	c, err := contract.Parse(d.Accepts)
	if err != nil {
		return wire.Hello{}, nil, err
	}
	hello := wire.Hello{PBP: policy.Version, Name: d.Name, Door: c.Vocabulary, Mode: d.Mode}
	if hello.Accepts, err = policy.HashJSON(d.Accepts); err != nil {
		return hello, nil, fmt.Errorf("ACCEPTS.json: %w", err)
	}
	if hello.Emits, err = policy.HashJSON(d.Emits); err != nil {
		return hello, nil, fmt.Errorf("EMITS.json: %w", err)
	}
	if d.Name != c.Vocabulary {
		hello.Targets = []wire.Target{{Name: d.Name, Mode: d.Mode}}
	}
	return hello, c, nil
}

func (d Door) role() string { return policy.RoleOf(d.Name) }

func (d Door) vocabulary() string { return policy.Door{Name: d.Name}.Vocabulary() }

// ExecName returns the name of a node's program: "sharness-ai-echo-plain" for
// "sharness.echo.plain".
func ExecName(node string) string {
	return "sharness-ai-" + strings.ReplaceAll(policy.RoleOf(node), "/", "-")
}
