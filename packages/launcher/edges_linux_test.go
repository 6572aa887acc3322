package launcher_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/standard"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

// TestMain lets the test binary be the sandbox's first process, two doors and the app.
func TestMain(m *testing.M) {
	sandbox.Enter()
	if name, ok := strings.CutPrefix(os.Args[0], "test-door-"); ok {
		relayDoor(name).Main()
	}
	if len(os.Args) == 2 && os.Args[1] == "be-the-app" {
		file, _ := os.ReadFile(os.Getenv(wire.SessionEnv) + "/toy") // only a hook makes it
		fmt.Print(os.Getenv("TOY"), string(file))
		for _, name := range []string{"front", "back"} {
			client, err := wire.Open(os.Getenv(wire.SessionEnv), name)
			if err == nil {
				fmt.Println(ask(context.Background(), client))
			}
		}
		return
	}
	os.Exit(m.Run())
}

func ask(ctx context.Context, client *wire.Client) string {
	resp, err := client.Do(ctx, http.MethodGet, "/v0/who", nil)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // a short answer fails the test
	return strings.Trim(string(text), "\"\n")
}

// relayDoor says who called it, and then what the door "back" says, if it has that edge.
func relayDoor(name string) door.Door {
	return door.Door{
		Name: "sharness." + name, Mode: policy.Live, Emits: []byte(`{}`), CheckExtra: startup.CheckExtra[greeting],
		Accepts: []byte(`{"pbp":1,"vocabulary":"sharness.` + name + `","ops":["who"],"routes":[{"op":"who","method":"GET","path":"/v0/who"}]}`),
		Open: func(setup door.Setup) (door.Service, error) {
			return door.Service{Routes: map[policy.Op]door.Handler{"who": func(ctx context.Context, r *door.Request) (door.Reply, error) {
				answer := startup.ReadExtra[greeting](setup.Extra).Text + r.Subject + " called " + name
				if back := setup.Edges["back"]; back != nil {
					answer += ", " + ask(ctx, back)
				}
				return door.JSON(http.StatusOK, answer)
			}}}, nil
		},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDoorWakesAndCallsAnother(t *testing.T) {
	for _, bare := range []bool{false, true} {
		if err := sandbox.TryNamespaces(); !bare && errors.Is(err, sandbox.ErrNoNamespaces) {
			continue
		}
		for edges, want := range map[string]string{
			"app>front front>back": "app called front, front called back\n",
			"app>front":            "app called front\n",
			"app>front app>back":   "app called front\napp called back\n",
		} {
			if got := launchWith(t, edges, bare); got != want {
				t.Errorf("with the edges %s, bare %v: got %q, want %q", edges, bare, got, want)
			}
		}
	}
}

func launchWith(t *testing.T, edges string, bare bool) string {
	t.Helper()
	l, output := newLaunch(t, edges)
	l.Host.Bare = bare
	if result, err := launcher.Run(l); err != nil || result.Exit != 0 {
		t.Errorf("status %d, %v", result.Exit, err)
	}
	return output()
}

// newLaunch has the doors front and back, each with the rows.
func newLaunch(t *testing.T, edges string, rows ...policy.Row) (_ launcher.Launch, output func() string) {
	t.Helper()
	self, dir := must(os.Executable()), t.TempDir()
	m := &policy.Manifest{PBP: policy.Version, Level: 2, ID: "edges"}
	for _, path := range []string{self, "/usr", "/lib", "/lib64"} {
		m.App.Rows = append(m.App.Rows, policy.Row{Resource: path, Op: policy.OpRead}, policy.Row{Resource: path, Op: policy.OpExec})
	}
	for _, name := range []string{"front", "back"} {
		hello := must(relayDoor(name).Hello())
		m.Doors = append(m.Doors, policy.Door{Name: hello.Name, Exec: "test-door-" + name, Accepts: hello.Accepts, Emits: hello.Emits, Mode: policy.Live, Rows: append([]policy.Row{}, rows...)})
	}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		m.Edges = append(m.Edges, policy.Edge{From: from, To: to, Accepts: must(relayDoor(to).Hello()).Accepts})
	}
	host := must(launcher.CurrentHost(func(string) bool { return true }, standard.Vocabularies(), nil, new(launch.Guard)))
	host.State = state.Dir(filepath.Join(dir, "state"))
	in, out := must(os.Open(os.DevNull)), must(os.Create(filepath.Join(dir, "out")))
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	return launcher.Launch{
		Host: host, Chain: must(chain.Compile(must(policy.New(m, host.Doors...)))), Command: []string{self, "be-the-app"}, Streams: []*os.File{in, out, out}, BestEffort: true,
		Tell: func(message string) { t.Error(message) },
	}, func() string { return string(must(os.ReadFile(out.Name()))) }
}
