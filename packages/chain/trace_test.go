package chain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/chain"
)

func traceOf(t *testing.T, c chain.Chain, row string) (lines []string) {
	t.Helper()
	for _, trace := range c.Trace(c.Rows()) {
		if trace.Row.String() == row {
			for _, term := range trace.Terms {
				lines = append(lines, fmt.Sprintf("%d %s %s", term.Level, term.Key, term.Text()))
			}
			return lines
		}
	}
	t.Fatalf("no row %q", row)
	return nil
}

func TestARowIsTracedToItsOwnWordsAndNoOthers(t *testing.T) {
	c := mustCompile(t, `{pbp: 1, level: 5,
  contain: {agent: claude, workspace: /w, sites: [github.com, "@npm", "b.test:8443"], secrets: [GITHUB_TOKEN], budget: {pids: 9, seconds: 9}},
  with: [{level: 3, files: {read: [/notes], guard: [{path: /a, append_only: true}, {path: /b}]}}]}`)
	for row, want := range map[string][]string{
		"write /w": {"5 contain.workspace /w", "4 blanks.workspace /w", "3 files.write /w", `2 app.rows {"op":"write","resource":"/w"}`,
			`1 processes.mounts {"access":["read","exec","write"],"kind":"bind","path":"/w"}`},
		"at most 9 processes and threads": {"5 contain.budget.pids 9", "4 blanks.pids 9", "3 process.max_pids 9", "2 app.limits.pids 9", "1 processes.limits.pids 9"},
		"read /usr":                       {"4 profile coding-agent", "3 files.read /usr"},
		"read /notes":                     {"5 with.files.read /notes", "4 with.files.read /notes", "3 with.files.read /notes"},
		`tls registry.npmjs.org:443 where {"max_bytes":0,"methods":["GET","HEAD"]}`: {"5 contain.sites @npm", "4 blanks.sites @npm", "3 network.sites @npm"},
		"tls claude.ai:443":                {"5 contain.agent claude", "4 id claude", "4 profile coding-agent", "3 network.sites claude.ai"},
		"net/direct: unwrap /GITHUB_TOKEN": {"5 contain.secrets GITHUB_TOKEN", "4 blanks.secrets GITHUB_TOKEN", "3 secrets GITHUB_TOKEN"},
	} {
		got := traceOf(t, c, row)
		if len(got) < len(want) || !slices.Equal(got[:len(want)], want) || len(got) > len(want) && got[len(want)][0] > '2' {
			t.Errorf("%s: got\n%s", row, strings.Join(got, "\n"))
		}
	}
	if got := strings.Join(traceOf(t, c, "tcp b.test:8443"), "\n"); !strings.Contains(got, `":8443"`) || strings.Contains(got, `":443"`) {
		t.Errorf("a site has its own listener and not another's; got\n%s", got)
	}
	if got := strings.Join(traceOf(t, c, `* / where {"within":["/a","/b"]}`), "\n"); strings.Count(got, "5 with.files.guard") != 2 {
		t.Errorf("a row that two terms make has both; got\n%s", got)
	}
}

// Each level of a chain is also a policy that someone could have written.
func TestEveryRowIsTracedThroughEveryLevel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := func(name string, from ...string) string {
			return strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, 3, rapid.ID).Draw(t, name), ", ")
		}
		c := mustCompile(t, fmt.Sprintf("{pbp: 1, level: 5, contain: {agent: %s, profile: %s, workspace: /w, sites: [%s], secrets: [%s], %s}, with: [%s]}",
			rapid.SampledFrom([]string{"a", "claude"}).Draw(t, "agent"), rapid.SampledFrom([]string{"coding-agent", "orchestrator"}).Draw(t, "profile"),
			some("sites", "a.test", `"@github"`, "http://b.test", `"*.c.test"`), some("secrets", "A@a.test", "B@d.test"),
			some("more", "model: twin", "budget: {memory_mb: 64, seconds: 5}"),
			some("with", "{level: 3, files: {hide: [/w/.env], sockets: [/s]}}", "{level: 3, files: {guard: [{path: /g, append_only: true}]}}",
				"{level: 3, network: {connect_tcp_ports: [22], resolve: {a.test: 10.0.0.1}}}", "{level: 2, rows: [{op: read, resource: /r}]}",
				"{level: 4, blanks: {sites: [e.test], pids: 7}}", "{level: 3, model: {twin: true, names: [a, b], tokens: {max: 9}}}",
				"{level: 3, commands: {profiles: [admin], programs: [/p, /q], never: [git push], max_seconds: 3, max_output_bytes: 9}}")))
		from := rapid.IntRange(0, 4).Draw(t, "from")
		c = mustCompile(t, string(c[from].Canonical()))
		for _, trace := range c.Trace(c.Rows()) {
			for _, doc := range c {
				if terms := trace.At(doc.Level()); len(terms) == 0 {
					t.Fatalf("%s has no term at level %d", trace.Row, doc.Level())
				} else if !strings.Contains(string(doc.Canonical()), string(terms[0].Value)) {
					t.Fatalf("level %d does not say %s", doc.Level(), terms[0].Value)
				}
			}
		}
	})
}

func BenchmarkTrace(b *testing.B) {
	for _, n := range []int{100, 1000, 4000} {
		var sites, paths []string
		for i := range n {
			sites, paths = append(sites, fmt.Sprintf("h%d.test", i)), append(paths, fmt.Sprintf("/p%d", i))
		}
		c := mustCompile(b, sentence+"  sites: ["+strings.Join(sites, ",")+"]\nwith: [{level: 3, files: {read: ["+strings.Join(paths, ",")+"]}}]")
		rows := c.Rows()
		b.Run(fmt.Sprint(2*n, "rows"), func(b *testing.B) {
			for b.Loop() {
				c.Trace(rows)
			}
		})
	}
}
