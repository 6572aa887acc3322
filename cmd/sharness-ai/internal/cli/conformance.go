package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type conformanceFlags struct {
	nodes.Finder
	app        app
	live, rows bool
	session    string
}

func (a app) conformance() *cobra.Command {
	f := conformanceFlags{Finder: a.finder(), app: a}
	cmd := &cobra.Command{
		Use:   "conformance [NODE]",
		Short: "Run a door's vectors against its twins, a target, a program or a running node",
		Long: "NODE is a door (fs), a target (fs.disk), or the path of a program that speaks the start-up protocol.\n" +
			"Without one, every installed twin is checked. The exit status is 0 only if every vector held.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			node := strings.Join(args, "")
			if (f.rows || f.session != "") && node == "" {
				return frontend.Usagef("name the door, as in `sharness-ai conformance fs`")
			} else if f.rows {
				suite, _, err := f.Suite(cmd.Context(), vocabularyOf(node))
				if err != nil {
					return err
				}
				return frontend.WriteJSON(cmd.OutOrStdout(), suite.Policy())
			}
			reports, err := f.run(cmd.Context(), node, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return writeReports(cmd, reports)
		},
	}
	cmd.Flags().BoolVar(&f.live, "live", false, "check live targets too")
	cmd.Flags().StringVar(&f.session, "session", "", "check the door that is running in the session in `DIR`; the vectors write to it")
	cmd.Flags().BoolVar(&f.rows, "rows", false, "print the policy that a running node needs for every vector to be conclusive")
	return frontend.WithFormat(cmd)
}

func nodeName(node string) string { return "sharness." + strings.TrimPrefix(node, "sharness.") }

func vocabularyOf(node string) string { return policy.Door{Name: nodeName(node)}.Vocabulary() }

func (f conformanceFlags) run(ctx context.Context, node string, stderr io.Writer) (reports []conformance.Report, _ error) {
	if f.session != "" {
		report, err := f.running(ctx, vocabularyOf(node))
		return []conformance.Report{report}, err
	}
	if filepath.Base(node) != node && node != "" {
		return []conformance.Report{f.Conform(ctx, node, func() *exec.Cmd { return exec.CommandContext(ctx, node) }, stderr)}, nil
	}
	chosen, err := f.choose(node)
	for _, n := range chosen {
		if needs := f.app.target(n.Name).Needs; needs != "" && nodeName(node) != n.Name {
			say.Line(stderr, "%s is left out, since it needs %s: serve it, and give --session", n.Name, needs)
			continue
		}
		reports = append(reports, f.Conform(ctx, n.Name, func() *exec.Cmd { return n.Command(ctx) }, stderr))
	}
	return reports, err
}

// choose returns the targets that node stands for, twins first.
func (f conformanceFlags) choose(node string) ([]nodes.Node, error) {
	installed, err := f.Installed(vocabularyOf(node))
	if err != nil {
		return nil, err
	}
	installed = slices.DeleteFunc(installed, func(n nodes.Node) bool {
		variable := f.app.target(n.Name).Variable
		return variable != "" && os.Getenv(variable) == ""
	})
	if node == "" || installed != nil && nodeName(node) == nodeName(vocabularyOf(node)) {
		installed = slices.DeleteFunc(installed, func(n nodes.Node) bool { return n.Mode != policy.Twin && !f.live && n.Name != nodeName(node) })
		if len(installed) == 0 {
			return nil, errors.New("no twin of that door is installed; add --live to check its live targets")
		}
		return installed, nil
	}
	target, err := f.Find(nodeName(node))
	if _, statErr := os.Stat(node); err != nil && statErr == nil {
		return nil, frontend.Usagef("write the program as ./%s", node)
	} else if err != nil {
		return nil, err
	}
	return append(slices.DeleteFunc(installed, func(n nodes.Node) bool { return n.Name != target.Name+".twin" }), target), nil
}

func (f conformanceFlags) running(ctx context.Context, vocabulary string) (report conformance.Report, _ error) {
	suite, _, err := f.Suite(ctx, vocabulary)
	if err != nil {
		return report, err
	}
	client, err := wire.Open(f.session, vocabulary)
	if err != nil {
		return report, err
	}
	defer client.Close()
	if hello, err := client.Hello(ctx); err != nil {
		return report, err
	} else if hello.Mode != policy.Twin && !f.live {
		return report, fmt.Errorf("%s is live, and the vectors write to it; add --live to go on", hello.Name)
	}
	return conformance.Run(ctx, client, suite)
}

func writeReports(cmd *cobra.Command, reports []conformance.Report) (err error) {
	w := cmd.OutOrStdout()
	held := !slices.ContainsFunc(reports, func(r conformance.Report) bool { return !r.Held() })
	if frontend.IsJSON(cmd) {
		err = frontend.WriteJSON(w, struct {
			Held  bool                 `json:"held"`
			Nodes []conformance.Report `json:"nodes"`
		}{held, reports})
	} else {
		for _, report := range reports {
			writeConformance(w, report)
		}
	}
	return cmp.Or(err, failUnless(held))
}

func writeConformance(w io.Writer, r conformance.Report) {
	for _, result := range r.Results {
		fmt.Fprintln(w, say.Plain(strings.TrimSuffix(fmt.Sprintf("%-12s  %s: %s", result.Outcome, result.Name, result.Reason), ": ")))
	}
	name := r.Node
	if r.Mode != "" {
		name += " (" + string(r.Mode) + ")"
	}
	fmt.Fprintf(w, "%s: %d held, %d refused, %d inconclusive\n",
		say.Plain(name), r.Count(conformance.Held), r.Count(conformance.Refused), r.Count(conformance.Inconclusive))
}
