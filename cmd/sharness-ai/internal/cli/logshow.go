package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const sessionHelp = `SESSION is a session's name or the start of it, "last", or the path of a session's folder or log.`

type logFilter struct {
	refused, allowed            bool
	role, subject, op, resource string
}

func (f logFilter) keeps(line audit.Line) bool {
	e := line.Entry
	if e == nil {
		return f == logFilter{}
	}
	return (!f.refused || !e.Allowed) && (!f.allowed || e.Allowed) &&
		(f.role == "" || policy.Within(e.Role, f.role)) && (f.subject == "" || policy.Within(e.Subject, f.subject)) &&
		(f.op == "" || string(e.Op) == f.op) && strings.Contains(e.Resource, f.resource)
}

// logShow returns the verb show, or follow, which is show with --follow.
func logShow(follow bool) *cobra.Command {
	var filter logFilter
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Print a session's log, the last one's unless another is named",
		Long:  sessionHelp + "\nWith --format json there is one object per line.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := frontend.FindLog(cmp.Or(strings.Join(args, ""), "last"))
			if err != nil {
				return err
			}
			lines := audit.Read(path)
			if follow {
				lines = audit.Follow(cmd.Context(), path)
			}
			for line, err := range lines {
				if err == nil && filter.keeps(line) {
					err = writeLogLine(cmd, line)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	if follow {
		cmd.Use, cmd.Short = "follow [SESSION]", "Print a session's log as it is written, until the session ends"
	} else {
		flags.BoolVarP(&follow, "follow", "f", false, "wait for more lines until the session ends")
	}
	flags.BoolVar(&filter.refused, "refused", false, "only refusals")
	flags.BoolVar(&filter.allowed, "allowed", false, "only what was allowed")
	flags.StringVar(&filter.role, "door", "", "only the lines of this `ROLE`, such as net or fs/disk")
	flags.StringVar(&filter.subject, "subject", "", "only the requests of this `ROLE`, such as app")
	flags.StringVar(&filter.op, "op", "", "only this `OP`, such as append or tls")
	flags.StringVar(&filter.resource, "resource", "", "only resources that contain this `TEXT`")
	cmd.MarkFlagsMutuallyExclusive("refused", "allowed")
	return frontend.WithFormat(cmd)
}

func writeLogLine(cmd *cobra.Command, line audit.Line) (err error) {
	const stamp = "2006-01-02 15:04:05.000"
	var text string
	switch {
	case frontend.IsJSON(cmd):
		if err = json.MarshalWrite(cmd.OutOrStdout(), line); err != nil {
			return err
		}
	case line.Open != nil:
		o := line.Open
		text = fmt.Sprintf("%s  session %s, policy %s %s: %s", o.Time.Local().Format(stamp), o.Session, o.ID, o.Policy, o.Command)
	case line.Entry != nil:
		text = line.Entry.Time.Local().Format(stamp) + "  " + line.Entry.String()
	case line.Close != nil:
		text = fmt.Sprintf("%s  exit %d", line.Close.Time.Local().Format(stamp), line.Close.Exit)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), say.Plain(text))
	return err
}
