package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
)

// waiting is an open question and its session.
type waiting struct {
	// Request names the question among all sessions.
	Request string `json:"request"`
	approval.Question
	dir string
}

func (a app) approve() *cobra.Command {
	var deny, list, always, watch bool
	var session string
	cmd := &cobra.Command{
		Use:   "approve [REQUEST]",
		Short: "Answer a request that waits for you; silence is a denial",
		Long: "On a terminal, approve alone shows each waiting request and asks. Otherwise it lists them.\n" +
			"REQUEST is a name from that list, or just its number if only one session has it.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out := cmd.Context(), cmd.OutOrStdout()
			prompt := newPrompt(out, !list && term.IsTerminal(int(os.Stdin.Fd())))
			if watch && len(args) > 0 {
				return frontend.Usagef("--watch takes no request")
			} else if watch {
				return prompt.watch(ctx, session)
			}
			all, err := allWaiting(ctx, session, cmd.ErrOrStderr())
			switch {
			case err != nil:
				return err
			case len(args) == 1:
				return answerNamed(ctx, out, all, args[0], reply{allow: !deny, always: always})
			case deny:
				return frontend.Usagef("name the request to deny")
			case always:
				return frontend.Usagef("name the request to answer for the session")
			case frontend.IsJSON(cmd):
				return frontend.WriteJSON(out, all)
			case len(all) == 0:
				fmt.Fprintln(out, "no request is waiting")
			}
			for _, w := range all {
				err = errors.Join(err, prompt.show(ctx, w))
			}
			return err
		},
	}
	frontend.WithFormat(cmd)
	cmd.Flags().BoolVar(&deny, "deny", false, "deny the request now")
	cmd.Flags().BoolVar(&always, "always", false, "keep the answer about a site for the rest of the session")
	cmd.Flags().BoolVar(&watch, "watch", false, "stay, and show each request as it comes")
	cmd.Flags().BoolVar(&list, "list", false, "list the requests, even on a terminal")
	cmd.Flags().StringVar(&session, "session", "", "look only in this `SESSION`, by name or folder")
	for _, other := range []string{"deny", "always", "format"} {
		cmd.MarkFlagsMutuallyExclusive("watch", other)
	}
	return cmd
}

// allWaiting passes over a session that does not answer, such as a suspended one.
func allWaiting(ctx context.Context, session string, stderr io.Writer) (all []waiting, err error) {
	logs := []string{""}
	if session == "" {
		logs, err = frontend.SessionLogs()
	} else {
		logs[0], err = frontend.FindLog(session)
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

func answerNamed(ctx context.Context, out io.Writer, all []waiting, name string, r reply) error {
	named := slices.DeleteFunc(all, func(w waiting) bool { return name != w.Request && name != strconv.FormatInt(w.ID, 10) })
	switch len(named) {
	case 0:
		return fmt.Errorf("the request %s is not waiting: it was answered, withdrawn or timed out", name)
	case 1:
		return named[0].answer(ctx, out, r)
	}
	return frontend.Usagef("several sessions have a request %s; name it in full, as in %s", name, named[0].Request)
}

// reply is the person's answer. The zero value denies once.
type reply struct{ allow, always bool }

func (w waiting) answer(ctx context.Context, out io.Writer, r reply) error {
	send, verdict := approval.Answer, "denied"
	if r.allow {
		verdict = "approved"
	}
	if r.always && !w.Recurring {
		return frontend.Usagef("only a question about a site can be answered for the session; answer %s without --always", w.Request)
	} else if r.always {
		send, verdict = approval.AnswerForSession, verdict+" for the session"
	}
	if err := send(ctx, w.dir, w.ID, r.allow); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%s: %v\n", verdict, w.Question)
	return err
}
