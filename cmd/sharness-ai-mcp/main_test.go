package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/twin"
)

const roleVariable = "SHARNESS_TEST_PROGRAM"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "mcp":
		main()
	case "fs":
		twin.Door().Main()
	default:
		m.Run()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, role string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "XDG_STATE_HOME="+t.TempDir())
	return cmd
}

// client is the SDK's, talking to the program over its standard input and output.
type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, dir string, flags ...string) client {
	cmd := command(t, "mcp", append(flags, "--session", dir)...)
	cmd.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return client{session, t}
}

func (c client) tools() (names []string, byName map[string]*mcp.Tool) {
	byName = map[string]*mcp.Tool{}
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		names, byName[tool.Name] = append(names, tool.Name), tool
	}
	return names, byName
}

// expect returns the result's texts, which must hold each of wants.
func (c client) expect(isError bool, name, args string, wants ...string) (texts []string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: jsontext.Value(args)})
	must(c.t, err)
	for _, content := range result.Content {
		texts = append(texts, content.(*mcp.TextContent).Text)
	}
	all := strings.Join(texts, "\n")
	if result.IsError != isError || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(all, want) }) {
		c.t.Fatalf("%s %.200s: got %.500q and isError %v, want %q and %v", name, args, all, result.IsError, wants, isError)
	}
	return texts
}

func (c client) ok(name, args string, wants ...string) []string {
	c.t.Helper()
	return c.expect(false, name, args, wants...)
}

func (c client) fails(name, args string, wants ...string) {
	c.t.Helper()
	c.expect(true, name, args, wants...)
}

// files starts the fs door's twin alone, and returns its session folder.
func files(t *testing.T, rows string) string {
	dir := t.TempDir()
	file := filepath.Join(dir, "rows.json")
	must(t, os.WriteFile(file, []byte(`{"pbp":1,"id":"test","rows":[`+rows+`]}`), 0o600))
	return doortest.Serve(t, command(t, "fs", "serve", "--policy", file, "--session", filepath.Join(dir, "s"))).Dir
}

func TestUsage(t *testing.T) {
	t.Setenv(wire.SessionEnv, "")
	for _, tt := range []struct {
		args   []string
		status int
		want   string
	}{
		{nil, 2, "there is no session"},
		{[]string{"--unknown"}, 2, "--unknown"},
		{[]string{"serve"}, 2, `"serve"`},
		{[]string{"--max-result", "0"}, 2, "--max-result"},
		{[]string{"--max-result", "1023"}, 2, "--max-result"},
		{[]string{"--max-result", "2097153"}, 2, "--max-result"},
		{[]string{"--session", filepath.Join(t.TempDir(), "absent")}, 1, "absent"},
	} {
		var stderr strings.Builder
		if status := run(tt.args, &stderr); status != tt.status || !strings.Contains(stderr.String(), tt.want) {
			t.Errorf("%q: exit %d and %q, want %d and %q", tt.args, status, &stderr, tt.status, tt.want)
		}
	}
}

func TestSessionWithoutDoors(t *testing.T) {
	if names, _ := connect(t, t.TempDir()).tools(); names != nil {
		t.Errorf("the tools are %q", names)
	}
}
