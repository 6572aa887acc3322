package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// standing is what this host can do, and the one command to try there.
type standing struct {
	launches           bool
	host, command, why string
}

// drawMap is sharness-ai with no verb: the catalogue's doors as this host has them.
func (a app) drawMap(root *cobra.Command, _ []string) error {
	all, err := a.finder().Components()
	if err != nil {
		return err
	}
	out, s := root.OutOrStdout(), a.standing()
	fmt.Fprintf(out, "%s.\n\n", root.Short)
	if err := frontend.WriteTable(out, doorMap(all, a.vocabularies().SecretsDoor(), s.launches)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\n%s.\nTry this next, %s:\n\n  %s\n\n`sharness-ai help` lists the verbs.\n", say.Plain(s.host), s.why, s.command)
	return err
}

func doorMap(all []nodes.Component, secretsDoor string, launches bool) (table [][]string) {
	var doors []string
	for _, c := range all {
		if c.Door != secretsDoor && !slices.Contains(doors, c.Door) {
			doors = append(doors, c.Door)
		}
	}
	for i, door := range append(doors, secretsDoor) {
		branch := "       ├─► "
		switch i {
		case 0:
			branch = "  app ─┬─► "
		case len(doors) - 1:
			branch = "       └─► "
		case len(doors):
			branch = "  doors ─► " // the app has no edge to the secrets
		}
		var targets []string
		has := map[policy.Mode]bool{}
		for _, c := range all {
			if c.Door != door {
				continue
			}
			name := strings.TrimPrefix(strings.TrimPrefix(c.Name, "sharness."+door), ".")
			if c.Status == nodes.Missing {
				name += " (missing)"
			} else {
				has[c.Mode] = true
			}
			targets = append(targets, name)
		}
		table = append(table, []string{branch + door, doorStatus(has, launches), strings.Join(targets, ", ")})
	}
	return table
}

func doorStatus(has map[policy.Mode]bool, launches bool) string {
	switch {
	case len(has) == 0:
		return "not installed"
	case !launches:
		return "installed"
	case !has[policy.Live]:
		return "twin only"
	}
	return "ready"
}

// standing binds the least policy to this host, and then goes by how far the person has come.
func (a app) standing() standing {
	if runtime.GOOS != "linux" {
		return standing{false, "Launching needs Linux", "sharness-ai policy new --level 5 agent.yaml", "to write a policy"}
	} else if os.Getenv(wire.SessionEnv) != "" {
		return standing{true, "This is inside a session, which has only its policy's doors", "sharness-ai " + a.vocabularies().SitesDoor() + " call GET /v0/policy", "to see its sites"}
	}
	report, err := a.inspectLeast()
	if err != nil {
		return standing{false, "This host would refuse a launch: " + err.Error(), "sharness-ai doctor", "for the fix"}
	}
	s := standing{true, "This host launches in mode full: namespaces, Landlock and seccomp", "sharness-ai hello", "to see what is refused here"}
	if report.Mode == launcher.ModeBare {
		s.host = "This host launches in mode bare, on Landlock and seccomp alone: " + cmp.Or(report.Cause, "no namespaces were asked for")
	}
	if len(a.sessionNames()) > 0 {
		s.command, s.why = "sharness-ai contain --sites github.com -- claude", "in a project's folder and with your own agent"
	}
	return s
}

func (a app) inspectLeast() (*launcher.Report, error) {
	least := &policy.Nouns{PBP: policy.Version, Level: 3, ID: "least"}
	least.Files.Read = []string{"/usr"}
	c, err := compileBody(a.vocabularies(), least)
	if err != nil {
		return nil, err
	}
	report, err := a.inspect(c)
	if err == nil && len(report.Unheld) > 0 {
		return nil, fmt.Errorf("nothing holds %s", report.Unheld[0])
	}
	return report, err
}
