package cli

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

func (a app) reviewApply() *cobra.Command {
	var yes, overwrite bool
	var except []string
	cmd := &cobra.Command{
		Use: "apply [NAME] [PATH...]", Short: "Make a review's changes real: all, or those beneath some paths",
		RunE: a.onHost(func(_ *cobra.Command, args []string, host launcher.Host) error {
			s, err := selectChanges(host, args, except)
			if err != nil {
				return err
			}
			defer s.Close()
			if paths := showPaths(s.here, s.chosen, isConflict); paths != nil && !overwrite {
				return notDone("applied", "these changed outside since the run saw them", paths, "--overwrite takes the run's version, and --except PATH leaves a path as it is")
			}
			if paths := showPaths(s.here, s.chosen, s.isEscapingIndex); paths != nil {
				return notDone("applied", "git would write a file of this index outside the worktree, or in a git folder", paths, "add --except "+say.Word(paths[0])+", then run `git reset`")
			}
			if paths := showPaths(s.here, s.chosen, func(c tree.Change) bool { return c.RunByHost }); paths != nil && !yes && !confirmed(paths) {
				return notDone("applied", "your own tools would run or obey these", paths, "read them with `sharness-ai review diff`, then add --yes, or --except PATH")
			}
			left, err := s.Apply(s.all, s.chosen)
			if err != nil {
				return &policy.Refusal{Err: err, Hint: "the review is kept, and `sharness-ai review apply` goes on from here"}
			}
			fmt.Printf("applied %s of %s", view.Count(len(s.chosen), "change"), s.Name)
			if left > 0 {
				fmt.Printf("; %d left", left)
			}
			fmt.Println()
			return nil
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "also apply the files that your own tools would run")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace files that changed outside meanwhile")
	cmd.Flags().StringArrayVar(&except, "except", nil, "leave out what is at or beneath this `PATH`")
	return cmd
}

// isEscapingIndex is about what no git ever writes, so that --yes does not cover it.
func (s *selection) isEscapingIndex(c tree.Change) bool {
	if !c.RunByHost || !strings.Contains(filepath.Base(c.Path), "index") {
		return false
	}
	text, _ := tree.Read(s.Written(), c.Path, c.To, gitindex.MaxSize) // applying reports that
	_, escapes := gitindex.Describe(text)
	return escapes
}

// confirmed asks a person at a terminal. Only the whole word will do.
func confirmed(paths []string) bool {
	if !atTerminal() {
		return false
	}
	fmt.Fprintf(os.Stderr, "Your own tools would run or obey these, outside any sandbox:\n  %s\nType yes to apply them too: ", strings.Join(paths, "\n  "))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	return strings.EqualFold(strings.TrimSpace(answer), "yes")
}
