package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/review"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

func (a app) review() *cobra.Command {
	cmd := &cobra.Command{
		Use: "review", Short: "List, read, apply or discard what runs under --review wrote", Args: cobra.NoArgs,
		Example: "  sharness-ai contain --review -- claude\n  sharness-ai review diff\n  sharness-ai review apply src",
		RunE:    a.onHost(listReviews),
	}
	cmd.AddCommand(a.reviewDiff(), a.reviewApply(), a.reviewDiscard())
	return frontend.WithFormat(cmd)
}

// listedReview is a line of the list. Its state is "pending", "running" or "unreadable".
type listedReview struct {
	review.Summary
	State   string `json:"state"`
	Changes int    `json:"changes"`
}

func listReviews(cmd *cobra.Command, _ []string, host launcher.Host) error {
	all, faults := review.Store(host.State.Reviews()).List()
	listed, table := []listedReview{}, [][]string{{"NAME", "STARTED", "COMMAND", "CHANGES", "FOLDERS"}}
	for _, s := range all {
		changes := 0
		r, err := review.Store(host.State.Reviews()).Open(s.Name)
		if err == nil {
			changes, err = r.Count()
			r.Close()
		}
		l, count := listedReview{s, "pending", changes}, strconv.Itoa(changes)
		if errors.Is(err, review.ErrBusy) {
			l.State, count = "running", "running"
		} else if err != nil {
			l.State, count, faults = "unreadable", "unreadable", errors.Join(faults, err)
		}
		listed = append(listed, l)
		table = append(table, []string{s.Name, s.Started.Local().Format(time.DateTime), s.Command, count, strings.Join(s.Folders, ", ")})
	}
	var err error
	switch {
	case frontend.IsJSON(cmd):
		err = writeTextJSON(os.Stdout, listed)
	case len(listed) > 0:
		err = frontend.WriteTable(os.Stdout, table)
	case faults == nil:
		fmt.Println("no review is pending; `sharness-ai contain --review` begins one")
	}
	return errors.Join(err, faults)
}

func (a app) reviewDiscard() *cobra.Command {
	return &cobra.Command{
		Use: "discard [NAME]", Short: "Throw a review away", Args: cobra.MaximumNArgs(1),
		RunE: a.onHost(func(_ *cobra.Command, args []string, host launcher.Host) error {
			name, err := findReview(host, append(args, review.Latest)[0])
			if err == nil {
				err = review.Store(host.State.Reviews()).Discard(name)
			}
			if err == nil {
				fmt.Println("discarded", say.Plain(name))
			}
			return err
		}),
	}
}

func findReview(host launcher.Host, wanted string) (string, error) {
	name, err := review.Store(host.State.Reviews()).Find(wanted, realDir(host))
	if err != nil {
		return "", &policy.Refusal{Err: err, Hint: "`sharness-ai review` lists those that are pending, by name"}
	}
	return name, nil
}

// selection is an open review, and the changes that a command line means.
type selection struct {
	*review.Review
	all, chosen []tree.Change
	// here is the real working directory.
	here string
}

// selectChanges takes a review's name, if the first word is one, and then paths.
func selectChanges(host launcher.Host, args, except []string) (*selection, error) {
	name := review.Latest
	if len(args) > 0 && (args[0] == review.Latest || review.Store(host.State.Reviews()).Exists(args[0])) {
		name, args = args[0], args[1:]
	}
	s := &selection{here: realDir(host)}
	name, err := findReview(host, name)
	if err != nil {
		return nil, err
	}
	if s.Review, err = review.Store(host.State.Reviews()).Open(name); err != nil {
		return nil, err
	}
	if err := s.choose(host, args, except); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *selection) choose(host launcher.Host, typed, typedExcept []string) (err error) {
	if s.all, err = s.Changes(autorun.HostOf(host.Env)); err != nil {
		return err
	}
	paths, err := changedPaths(host, s.all, typed)
	except, exceptErr := changedPaths(host, s.all, typedExcept)
	if err := cmp.Or(err, exceptErr); err != nil {
		return fmt.Errorf("the review %s %w, and no review has that name", s.Name, err)
	}
	s.chosen = tree.Select(s.all, chosenBy(paths, except))
	return nil
}
