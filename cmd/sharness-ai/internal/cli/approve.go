package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
)

// waiting is an open question and its session.
type waiting struct {
	// Request names the question among all sessions.
	Request string `json:"request"`
	approval.Question
	dir string
}

func (a app) approve() *cobra.Command {
	var f format
	var deny, list bool
	var session string
	cmd := &cobra.Command{
		Use:   "approve [REQUEST]",
		Short: "Answer a request that waits for you; silence is a denial",
		Long: "On a terminal, approve alone shows each waiting request and asks. Otherwise it lists them.\n" +
			"REQUEST is a name from that list, or just its number if only one session has it.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out := cmd.Context(), cmd.OutOrStdout()
			all, err := allWaiting(ctx, session, cmd.ErrOrStderr())
			switch {
			case err != nil:
				return err
			case len(args) == 1:
				return answerNamed(ctx, out, all, args[0], !deny)
			case deny:
				return usageError{errors.New("name the request to deny")}
			case f == formatJSON:
				return writeJSON(out, all)
			case len(all) == 0:
				fmt.Fprintln(out, "no request is waiting")
			}
			prompt, input := !list && term.IsTerminal(int(os.Stdin.Fd())), bufio.NewScanner(os.Stdin)
			for _, w := range all {
				fmt.Fprintf(out, "%s  %v\n  row: %s\n", say.Plain(w.Request), w.Question, say.Plain(w.Row))
				if !prompt {
					continue
				}
				if fmt.Fprint(out, "  allow it? [y/N] "); !input.Scan() {
					break
				}
				err = errors.Join(err, w.answer(ctx, out, slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(input.Text())))))
			}
			return err
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&deny, "deny", false, "deny the request now")
	cmd.Flags().BoolVar(&list, "list", false, "list the requests, even on a terminal")
	cmd.Flags().StringVar(&session, "session", "", "look only in this `SESSION`, by name or folder")
	return cmd
}

// allWaiting passes over a session that does not answer, such as a suspended one.
func allWaiting(ctx context.Context, session string, stderr io.Writer) (all []waiting, err error) {
	logs := []string{""}
	if session == "" {
		logs, err = sessionLogs()
	} else {
		logs[0], err = findLog(session)
	}
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		dir := filepath.Dir(log)
		questions, err := approval.Pending(ctx, dir)
		if err != nil {
			say.Line(stderr, "warning: the session %s does not answer: %v", filepath.Base(dir), err)
		}
		for _, q := range questions {
			all = append(all, waiting{fmt.Sprintf("%s:%d", filepath.Base(dir), q.ID), q, dir})
		}
	}
	return all, nil
}

func answerNamed(ctx context.Context, out io.Writer, all []waiting, name string, allow bool) error {
	named := slices.DeleteFunc(all, func(w waiting) bool { return name != w.Request && name != strconv.FormatInt(w.ID, 10) })
	switch len(named) {
	case 0:
		return fmt.Errorf("the request %s is not waiting: it was answered, withdrawn or timed out", name)
	case 1:
		return named[0].answer(ctx, out, allow)
	}
	return usageError{fmt.Errorf("several sessions have a request %s; name it in full, as in %s", name, named[0].Request)}
}

func (w waiting) answer(ctx context.Context, out io.Writer, allow bool) error {
	if err := approval.Answer(ctx, w.dir, w.ID, allow); err != nil {
		return err
	}
	verdict := "denied"
	if allow {
		verdict = "approved"
	}
	_, err := fmt.Fprintf(out, "%s: %v\n", verdict, w.Question)
	return err
}
