package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (a app) manifest() *cobra.Command {
	return group("manifest", "Show or check a policy's doors, targets and edges",
		a.manifestVerb("show FILE", "Show a policy's doors and edges; as JSON, its level-2 document", showManifest),
		a.manifestVerb("check FILE", "Check that this host has the nodes that a policy pins", a.checkManifest))
}

// manifestVerb makes a verb about the level-2 document of a policy of that level or above.
func (a app) manifestVerb(use, short string, run func(*cobra.Command, *policy.Document) error) *cobra.Command {
	var loader loadFlags
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := loader.load(a, args[0])
			if err != nil {
				return err
			} else if c[0].Level() < 2 {
				return fmt.Errorf("%s is written at level 1, below any manifest; `sharness-ai explain` shows its doors", args[0])
			}
			return run(cmd, c[c[0].Level()-2])
		},
	}
	loader.register(cmd.Flags())
	return frontend.WithFormat(cmd)
}

func showManifest(cmd *cobra.Command, doc *policy.Document) error {
	out, m := cmd.OutOrStdout(), doc.Body().(*policy.Manifest)
	if frontend.IsJSON(cmd) {
		return frontend.WriteJSON(out, doc.Link().Document)
	}
	fmt.Fprintf(out, "the manifest of %s: %s\nthe app has %s of its own, and %s\n", say.Plain(m.ID), doc.Hash(), view.Count(len(m.App.Rows), "row"), view.Count(len(m.Doors), "door"))
	var table [][]string
	for _, door := range m.Doors {
		place := []string{"  exec", door.Exec}
		if door.IsRemote() {
			place = []string{"  url", door.URL + " as " + door.SPIFFEID}
		}
		table = append(table, nil, []string{fmt.Sprintf("%s (%s)", door.Name, door.Mode)},
			place, []string{"  accepts", string(door.Accepts)}, []string{"  emits", string(door.Emits)})
		for _, row := range door.Rows {
			table = append(table, []string{"  row", row.String()})
		}
	}
	if err := frontend.WriteTable(out, table); err != nil || len(m.Doors) == 0 {
		return err
	}
	return writeEdges(out, m)
}

func writeEdges(w io.Writer, m *policy.Manifest) error {
	roles := []string{policy.RoleApp}
	for _, door := range m.Doors {
		roles = append(roles, door.Role())
	}
	table := [][]string{nil, append([]string{"MAY CALL"}, roles[1:]...)}
	for _, from := range roles {
		line := []string{from}
		for _, to := range roles[1:] {
			line = append(line, "-")
			if slices.ContainsFunc(m.Edges, func(e policy.Edge) bool { return e.From == from && e.To == to }) {
				line[len(line)-1] = "yes"
			}
		}
		table = append(table, line)
	}
	return frontend.WriteTable(w, table)
}

func (a app) checkManifest(cmd *cobra.Command, doc *policy.Document) error {
	host, err := a.host()
	if err != nil {
		return err
	}
	out, m := cmd.OutOrStdout(), doc.Body().(*policy.Manifest)
	checks, err := a.finder().CheckDoors(cmd.Context(), host, m.Doors)
	if err != nil {
		return err
	}
	ok := noneFailed(checks)
	if frontend.IsJSON(cmd) {
		err = frontend.WriteJSON(out, struct {
			Hash  policy.Hash   `json:"hash"`
			OK    bool          `json:"ok"`
			Doors []l0.Check    `json:"doors"`
			Edges []policy.Edge `json:"edges"`
		}{doc.Hash(), ok, checks, m.Edges})
	} else {
		// A manifest with an edge that breaks the mirror rule does not load.
		fmt.Fprintf(out, "%s has a valid manifest, with %s and %s: %s\n", say.Plain(m.ID), view.Count(len(m.Doors), "door"), view.Count(len(m.Edges), "edge"), doc.Hash())
		var table [][]string
		for _, c := range checks {
			table = append(table, []string{string(c.Status), c.Name, c.Detail})
			if c.Fix != "" {
				table = append(table, []string{"", "", "fix: " + c.Fix})
			}
		}
		err = frontend.WriteTable(out, table)
	}
	return cmp.Or(err, failUnless(ok))
}
