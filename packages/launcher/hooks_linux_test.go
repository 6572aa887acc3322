package launcher_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// greeting is the one key of its own that a test door takes.
type greeting struct {
	Text string `json:"greeting,omitzero"`
}

// toyHook notes each call, and holds its door's rows as it is told to.
type toyHook struct {
	calls    []string
	hold     policy.Hold
	prepared error
}

func (h *toyHook) note(call string) { h.calls = append(h.calls, call) }

func (h *toyHook) Attach(_ *hook.Session, n *hook.Node) hook.Door {
	h.note("attach")
	n.Start, n.Warnings = hook.WithSession, []string{"it is a toy"}
	return h
}

func (h *toyHook) Bind() error                              { h.note("bind"); return nil }
func (h *toyHook) Hold(policy.Row, policy.Hold) policy.Hold { return h.hold }
func (h *toyHook) Uncovered(policy.Row) string              { return "the toy's gap" }
func (h *toyHook) Prepare() error                           { h.note("prepare"); return h.prepared }
func (h *toyHook) Acquire() error                           { h.note("acquire"); return nil }
func (h *toyHook) Close()                                   { h.note("close") }

func (h *toyHook) Supply(policy.Confinement, func(string) string) ([]string, map[string][]byte) {
	h.note("supply")
	return []string{"TOY=a variable, "}, map[string][]byte{"toy": []byte("a file, ")}
}

func (h *toyHook) Configure() (startup.Extra, []*os.File, error) {
	h.note("configure")
	extra, err := startup.NewExtra(greeting{"hello, "})
	return extra, nil, err
}

func (h *toyHook) Open(ctx context.Context, edge *wire.Client, _ bool) (func(), error) {
	h.note("open: " + ask(ctx, edge))
	return func() { h.note("stop") }, nil
}

func launchToy(t *testing.T, h *toyHook, ready func(*launcher.Report)) (string, error) {
	l, output := newLaunch(t, "app>front", policy.Row{Op: "who", Resource: "/"})
	l.Host.Hooks, l.Ready, l.BestEffort = map[string]hook.Hook{"front": h}, ready, false
	_, err := launcher.Run(l)
	return output(), err
}

func TestAHookTakesPartInEachStepOnce(t *testing.T) {
	h := &toyHook{hold: policy.Hold{HeldBy: "the toy", Barrier: policy.Setting}}
	out, err := launchToy(t, h, func(r *launcher.Report) {
		found := false
		for _, row := range r.Rows() {
			found = found || row.Door == "sharness.front" && row.Hold == h.hold && row.Uncovered == "the toy's gap"
		}
		if !found || !strings.Contains(strings.Join(r.Warnings, "\n"), "it is a toy") {
			t.Errorf("the report has the warnings %q and the rows %+v", r.Warnings, r.Rows())
		}
	})
	if want := "a variable, a file, hello, app called front\n"; err != nil || out != want {
		t.Errorf("got %q, %v, want %q", out, err, want)
	}
	if got, want := strings.Join(h.calls, "; "), "attach; bind; prepare; acquire; supply; configure; open: hello, launcher called front; stop; close"; got != want {
		t.Errorf("the calls were %s", got)
	}
}

func TestARowThatAHookDoesNotHoldStopsTheLaunch(t *testing.T) {
	h := &toyHook{hold: hook.Unheld("the toy is broken")}
	out, err := launchToy(t, h, nil)
	if err == nil || !strings.Contains(err.Error(), "who /: the toy is broken") || out != "" || len(h.calls) != 2 {
		t.Errorf("got %q, %v, after the calls %q", out, err, h.calls)
	}
}

func TestAHooksRefusalKeepsItsHint(t *testing.T) {
	h := &toyHook{prepared: &policy.Refusal{Err: errors.New("no batteries"), Hint: "buy some"}}
	out, err := launchToy(t, h, nil)
	if e, ok := errors.AsType[*launcher.Error](err); !ok || e.Exit != launcher.ExitRefused || e.Hint != "buy some" || out != "" {
		t.Errorf("got %q, %v", out, err)
	}
	if got := strings.Join(h.calls, "; "); got != "attach; bind; prepare; close" {
		t.Errorf("the calls were %s", got)
	}
}
