package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Run starts the program with the suite's rows and runs the suite, and then checks
// what every node owes its launcher. accepts is the hash of the door's contract.
func (p Program) Run(ctx context.Context, suite Suite, accepts policy.Hash) (Report, error) {
	hello, err := p.Hello(ctx)
	if err != nil {
		return Report{}, err
	}
	node, err := p.start(policy.RoleOf(hello.Name), suite.Policy())
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = node.stop() }()
	app, err := wire.NewClient(node.identities[policy.RoleApp], node.config.Role, node.link.Dial)
	if err != nil {
		return Report{}, err
	}
	defer app.Close()
	r := &runner{app: app, fresh: true}
	report, err := r.run(ctx, suite)
	if err != nil {
		return report, err
	}
	report.Results = append(report.Results,
		resultOf("it accepts the door's contract", same("its accepts hash is", hello.Accepts, accepts)),
		resultOf("a role without an edge is refused", node.refuses(ctx, node.identities[roleWithoutEdge])),
		resultOf("a certificate from another session is refused", node.refusesOutsider(ctx)),
		resultOf("the launcher can read the log", node.showsLog(ctx)),
		resultOf("it exits when its input ends", node.stop()),
		resultOf("each request has one audit line", same("the count of lines is", int(node.audited.Load()), r.requests)),
		resultOf("a row that it cannot hold stops it", p.refusesRow(ctx)),
	)
	return report, ctx.Err()
}

func same[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s %v, not %v", what, got, want)
	}
	return nil
}

// refuses checks that the node turns one caller away and still serves another.
func (n *process) refuses(ctx context.Context, as identity.PEM) error {
	if _, err := n.hello(ctx, as); err == nil {
		return errors.New("the node answered")
	}
	if _, err := n.hello(ctx, n.identities[policy.RoleLauncher]); err != nil {
		return inconclusiveError{fmt.Errorf("it does not answer the launcher either: %w", err)}
	}
	return nil
}

func (n *process) refusesOutsider(ctx context.Context) error {
	other, err := n.mint()
	if err != nil {
		return inconclusiveError{err}
	}
	outsider := other[policy.RoleLauncher]
	outsider.CA = n.config.Identity.CA // it trusts the node, so that only the node can refuse
	return n.refuses(ctx, outsider)
}

func (n *process) showsLog(ctx context.Context) error {
	launcher, err := wire.NewClient(n.identities[policy.RoleLauncher], n.config.Role, n.link.Dial)
	if err != nil {
		return inconclusiveError{err}
	}
	defer launcher.Close()
	return Step{Method: http.MethodGet, Path: "/v0/log", Status: http.StatusOK, Contains: []string{`"entries"`}}.run(ctx, launcher)
}

func (p Program) refusesRow(ctx context.Context) error {
	p.Stderr = nil // the node is expected to complain
	rows := wire.DoorPolicy{PBP: policy.Version, ID: "conformance", Rows: []policy.Row{{Resource: "/", Op: "no-such-op"}}}
	if _, err := p.greet(ctx, rows); err == nil {
		return errors.New(`it started with a row whose op is "no-such-op"`)
	}
	return nil
}
