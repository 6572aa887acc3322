package narrow_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// TestMain fixes the seed. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// lamp is a door that keeps the rows which the layer has too.
type lamp struct{}

func (lamp) Definition() *policy.Definition { return &policy.Definition{Name: "lamp"} }
func (lamp) Conditions(policy.Op) []string  { return nil }

func (lamp) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	d.Rows = slices.DeleteFunc(d.Rows, func(row policy.Row) bool {
		taken := n.Layer.Bound("lamp") && !slices.Contains(limit, row)
		if taken {
			n.Take(d.Role(), row)
		}
		return taken
	})
	return len(d.Rows) > 0
}

var doors = policy.Vocabularies{lamp{}}

// rows reads "op resource" for each.
func rows(texts ...string) (list []policy.Row) {
	for _, text := range texts {
		op, resource, _ := strings.Cut(text, " ")
		list = append(list, policy.Row{Op: policy.Op(op), Resource: resource})
	}
	return list
}

func app(texts ...string) *policy.Manifest {
	return &policy.Manifest{App: policy.App{Rows: rows(texts...)}}
}

func withDoor(name string, texts ...string) *policy.Manifest {
	m, d := app(), policy.Door{Name: "sharness." + name, Exec: "sharness-ai-" + name, Mode: policy.Live, Rows: rows(texts...)}
	m.Doors, m.Edges = []policy.Door{d}, []policy.Edge{d.EdgeFrom(policy.RoleApp)}
	return m
}

func bounding(nouns []policy.Noun, texts ...string) policy.Layer {
	return policy.Layer{Name: "l", Bounds: nouns, App: policy.App{Rows: rows(texts...)}}
}

func under(t *testing.T, m *policy.Manifest, l policy.Layer, real narrow.Real) *policy.Manifest {
	t.Helper()
	left, err := narrow.Apply(doors, m, []policy.Layer{l}, real)
	if err != nil {
		t.Fatal(err)
	}
	return left
}

func TestWhatIsLeftOfPaths(t *testing.T) {
	read, write := []policy.Noun{policy.NounRead}, []policy.Noun{policy.NounWrite}
	for name, c := range map[string]struct {
		has   *policy.Manifest
		layer policy.Layer
		want  string
	}{
		"within":           {app("read /a/b"), bounding(read, "read /a"), "[read /a/b]"},
		"above":            {app("read /a"), bounding(read, "read /a/b", "read /c"), "[read /a/b]"},
		"a longer name":    {app("read /ab"), bounding(read, "read /a"), "[]"},
		"another noun":     {app("read /a", "write /a"), bounding(write), "[read /a]"},
		"run needs read":   {app("exec /a"), bounding(read, "read /b"), "[]"},
		"the host's /tmp":  {app("read /"), bounding(read, "read /tmp/x", "read /usr"), "[read /usr]"},
		"a mask is added":  {app("read /a"), bounding(nil, "hide /a/key"), "[read /a hide /a/key]"},
		"read-only writes": {app("write /a/b"), bounding(nil, "read_only /a"), "[read_only /a]"},
	} {
		if got := fmt.Sprint(under(t, c.has, c.layer, nil).App.Rows); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestALinkDoesNotLeadOutOfALayer(t *testing.T) {
	m, l := app("write /work/link"), bounding([]policy.Noun{policy.NounWrite}, "write /work")
	if left := under(t, m, l, nil); len(left.App.Rows) != 1 {
		t.Fatalf("by name: %v", left.App.Rows)
	}
	left := under(t, m, l, func(path string) string { return strings.Replace(path, "/work/link", "/etc", 1) })
	if len(left.App.Rows) != 0 || left.Places["/work/link"] != "/etc" {
		t.Errorf("got %v, compared by %v", left.App.Rows, left.Places)
	}
}

func TestADoorNarrowsItsOwnRowsAndGoesWithItsEdge(t *testing.T) {
	m, l := withDoor("lamp", "light /hall", "light /attic"), bounding([]policy.Noun{"lamp"})
	l.AddRows("lamp", rows("light /hall")...)
	left := under(t, m, l, nil)
	if got := fmt.Sprint(left.Doors[0].Rows, left.Layers[0].Took, len(left.Edges), len(m.Doors[0].Rows)); got != "[light /hall] [took away light /attic] 1 2" {
		t.Errorf("got %s", got)
	}
	if left := under(t, m, bounding([]policy.Noun{"lamp"}), nil); len(left.Doors)+len(left.Edges) > 0 {
		t.Errorf("with no row left: %v and %v", left.Doors, left.Edges)
	}
}

func TestWhatCannotBeNarrowedIsRefused(t *testing.T) {
	unknown, replaced := withDoor("bell", "ring /"), withDoor("lamp", "light /hall")
	replaced.Doors[0].Exec = "/opt/lamp"
	for want, m := range map[string]*policy.Manifest{"no meaning that layers know": unknown, "it runs /opt/lamp": replaced} {
		if _, err := narrow.Apply(doors, m, []policy.Layer{bounding(nil)}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left := under(t, m, narrow.Whole("same", m), nil); len(left.Doors) != 1 {
			t.Errorf("a layer with the same door leaves %v", left.Doors)
		}
	}
	for want, l := range map[string]policy.Layer{
		"no door that layers know": {Rows: map[string][]policy.Row{"bell": rows("ring /")}},
		"which is no noun":         {Bounds: []policy.Noun{"bell"}},
	} {
		if _, err := narrow.Apply(doors, app(), []policy.Layer{l}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheResultIsWithinThePolicyAndItsLayer(t *testing.T) {
	row := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"read ", "write ", "exec "}).Draw(t, "op") + rapid.SampledFrom([]string{"/a", "/a/b", "/a/b/c", "/d", "~/e", "."}).Draw(t, "path")
	})
	rapid.Check(t, func(t *rapid.T) {
		m, limit := app(rapid.SliceOf(row).Draw(t, "policy")...), app(rapid.SliceOf(row).Draw(t, "layer")...)
		left, err := narrow.Apply(doors, m, []policy.Layer{narrow.Whole("l", limit)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, than := range []*policy.Manifest{m, limit} {
			if wider := narrow.Wider(doors, left, narrow.Whole("", than), nil); wider != nil {
				t.Fatalf("%v is wider than %v: %v", left.App.Rows, than.App.Rows, wider)
			}
		}
	})
}
