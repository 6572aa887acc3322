package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
)

func (a app) log() *cobra.Command {
	var most uint
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List the latest sessions; show, follow or verify their audit logs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs, err := frontend.SessionLogs()
			if err != nil {
				return err
			}
			if most > 0 && uint(len(logs)) > most {
				logs = logs[len(logs)-int(most):]
			}
			return writeSessions(cmd, verifyLogs(logs))
		},
	}
	list := &cobra.Command{Use: "list", Short: "List the latest sessions, as log alone does", Args: cobra.NoArgs, RunE: cmd.RunE}
	for _, c := range []*cobra.Command{cmd, list} {
		frontend.WithFormat(c)
		c.Flags().UintVar(&most, "last", 20, "list the latest `N` sessions; 0 lists all")
	}
	cmd.AddCommand(list, logShow(false), logShow(true), logVerify(), logKeep())
	return cmd
}

// checkedLog is a log and what verifying it showed.
type checkedLog struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	audit.Report
}

func verifyLogs(paths []string) (logs []checkedLog) {
	for _, path := range paths {
		report, _ := audit.Verify(path) // the report has the error too
		logs = append(logs, checkedLog{filepath.Base(filepath.Dir(path)), path, report})
	}
	return logs
}

func writeSessions(cmd *cobra.Command, logs []checkedLog) error {
	table := [][]string{{"SESSION", "STARTED", "STATE", "ALLOWED", "REFUSED", "POLICY", "COMMAND"}}
	for _, l := range logs {
		state, started, open := string(l.State), "", audit.Opening{}
		if l.State == audit.Closed {
			state = "exit " + strconv.Itoa(l.Close.Exit)
		}
		if l.Open != nil {
			open, started = *l.Open, l.Open.Time.Local().Format(time.DateTime)
		}
		table = append(table, []string{l.Session, started, state, fmt.Sprint(l.Allowed), fmt.Sprint(l.Refused), open.ID, fmt.Sprintf("%.60s", open.Command)})
	}
	return frontend.ReportTable(cmd, logs, table)
}

func logVerify() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "verify [SESSION]",
		Short: "Find an edit, a removal or a cut-off end, in one log or in all",
		Long:  sessionHelp + "\nThe exit status is 0 only if each log is closed or still running, and intact.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := frontend.SessionLogs()
			if len(args) == 1 {
				paths = []string{""}
				paths[0], err = frontend.FindLog(args[0])
			}
			if err != nil {
				return err
			} else if len(paths) == 0 {
				return errors.New("there is no session to verify")
			}
			logs := verifyLogs(paths)
			err = frontend.Report(cmd, logs, func(w io.Writer) error { return writeVerified(w, logs) })
			return cmp.Or(err, failUnless(!slices.ContainsFunc(logs, func(l checkedLog) bool { return !l.Intact() })))
		},
	})
}

func writeVerified(w io.Writer, logs []checkedLog) (err error) {
	for _, l := range logs {
		finding := l.Reason
		if l.Intact() {
			finding = fmt.Sprintf("intact, %d lines, last hash %s", l.Lines, l.Hash)
		}
		_, err = fmt.Fprintln(w, say.Plain(fmt.Sprintf("%s: %s: %s", l.Session, l.State, finding)))
	}
	return err
}
