package cli

import (
	"bufio"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/workspace/review"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

func (a app) reviewDiff() *cobra.Command {
	var namesOnly bool
	cmd := &cobra.Command{
		Use: "diff [NAME] [PATH...]", Short: "Show a review's changes, first those that your own tools would run",
		RunE: a.onHost(func(cmd *cobra.Command, args []string, host launcher.Host) error {
			s, err := selectChanges(host, args, nil)
			if err != nil {
				return err
			}
			defer s.Close()
			slices.SortStableFunc(s.chosen, byUrgency)
			if frontend.IsJSON(cmd) {
				return writeTextJSON(os.Stdout, struct {
					review.Summary
					Changes []tree.Change `json:"changes"`
				}{s.Summary, s.chosen})
			}
			w, d := bufio.NewWriter(os.Stdout), diffWriter{here: s.here, old: tree.Live{}, new: s.Written()}
			d.write(w, s.chosen, nil, namesOnly)
			return w.Flush()
		}),
	}
	cmd.Flags().BoolVar(&namesOnly, "names", false, "list the changes without their content")
	return frontend.WithFormat(cmd)
}
