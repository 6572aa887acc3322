package cli

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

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
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := a.selectChanges(args, except)
			if err != nil {
				return err
			}
			defer s.Close()
			if paths := s.named(func(c tree.Change) bool { return c.Conflict }); paths != nil && !overwrite {
				return notApplied("these changed outside since the run saw them", paths, "--overwrite takes the run's version, and --except PATH leaves a path as it is")
			}
			if paths := s.named(s.isEscapingIndex); paths != nil {
				return notApplied("git would write a file of this index outside the worktree, or in a git folder", paths, "add --except "+say.Word(paths[0])+", then run `git reset`")
			}
			if paths := s.named(func(c tree.Change) bool { return c.RunByHost }); paths != nil && !yes && !confirmed(paths) {
				return notApplied("your own tools would run or obey these", paths, "read them with `sharness-ai review diff`, then add --yes, or --except PATH")
			}
			left, err := s.Apply(s.all, s.chosen)
			if err != nil {
				return &launcher.Error{Exit: exitFailed, Err: err, Hint: "the review is kept, and `sharness-ai review apply` goes on from here"}
			}
			fmt.Printf("applied %s of %s", countChanges(len(s.chosen)), s.Name)
			if left > 0 {
				fmt.Printf("; %d left", left)
			}
			fmt.Println()
			return nil
		},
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

func (s *selection) named(which func(tree.Change) bool) (paths []string) {
	for _, c := range s.chosen {
		if which(c) {
			paths = append(paths, showPath(s.here, c.Path))
		}
	}
	return paths
}

func notApplied(why string, paths []string, hint string) error {
	return &launcher.Error{Exit: exitFailed, Err: fmt.Errorf("nothing was applied, because %s: %s", why, policy.List(paths, 4*mostListed)), Hint: hint}
}

// confirmed asks a person at a terminal. Only the whole word will do.
func confirmed(paths []string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return false
	}
	fmt.Fprintf(os.Stderr, "Your own tools would run or obey these, outside any sandbox:\n  %s\nType yes to apply them too: ", strings.Join(paths, "\n  "))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
	return strings.EqualFold(strings.TrimSpace(answer), "yes")
}
