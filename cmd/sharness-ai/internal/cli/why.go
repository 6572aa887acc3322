package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type whyReport struct {
	Subject string      `json:"subject"`
	Answers []whyAnswer `json:"answers"`
}

type whyAnswer struct {
	launcher.Answer
	// Change is what would give the other answer.
	Change string `json:"change"`
}

func (a app) why() *cobra.Command {
	var f format
	var file string
	var words sentenceFlags
	sentence := pflag.NewFlagSet("", pflag.ContinueOnError)
	words.register(sentence)
	cmd := &cobra.Command{
		Use:   "why [flags] PATH|HOST",
		Short: "Say whether a path or site is allowed, by which row, and what would change that",
		Long: "Why answers for the policy in --policy, or else for the one that contain would make here\n" +
			"from the same flags. It exits with 0 if something is allowed, and 1 if all is refused.",
		Example: "  sharness-ai why ~/.ssh\n  sharness-ai why --sites @github api.github.com",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := a.host()
			if err != nil {
				return err
			}
			var c chain.Chain
			if file == "" {
				c, _, err = words.compile(host, cmp.Or(words.agent, "sh"))
			} else if sentence.VisitAll(func(flag *pflag.Flag) {
				if flag.Changed {
					err = usageError{errors.New("--" + flag.Name + " does not go with --policy")}
				}
			}); err == nil {
				c, err = chain.Load(file)
			}
			if err != nil {
				return err
			}
			report, err := launcher.Inspect(c, host)
			if err != nil {
				return err
			}
			r, err := ask(report, host, args[0], file == "")
			if err != nil {
				return err
			}
			return r.print(cmd.OutOrStdout(), f)
		},
	}
	cmd.Flags().AddFlagSet(sentence)
	cmd.Flags().StringVar(&file, "policy", "", "answer for this policy `FILE`")
	f.register(cmd)
	return cmd
}

func ask(report *launcher.Report, host launcher.Host, subject string, byFlags bool) (r whyReport, err error) {
	var answers []launcher.Answer
	if isPath(subject) {
		p, _ := host.Paths.Resolve(absolute(host.Paths, subject)) // it need not exist
		r.Subject, answers = p.Real, report.WhyPath(host, p.Real)
	} else {
		site, err := policy.ParseSite(subject)
		if err != nil {
			return r, usageError{err}
		}
		r.Subject, answers = site.String(), []launcher.Answer{report.WhySite(site)}
	}
	for _, answer := range answers {
		r.Answers = append(r.Answers, whyAnswer{answer, change(answer, r.Subject, byFlags)})
	}
	return r, nil
}

func isPath(subject string) bool {
	_, err := os.Lstat(subject)
	hostLike := strings.ContainsAny(subject, ".:") || subject == "localhost"
	return err == nil || !strings.Contains(subject, "://") && (!hostLike || strings.Contains(subject, "/") || strings.HasPrefix(subject, "."))
}

func change(a launcher.Answer, subject string, byFlags bool) string {
	flag, key := "--sites", "network.sites"
	switch a.Op {
	case policy.OpRead, policy.OpExec:
		flag, key = "--read", "files."+string(a.Op)
	case policy.OpWrite:
		flag, key = "--write", "files.write"
	}
	switch {
	case a.Grantable && byFlags:
		return "add " + flag + " " + say.Word(subject)
	case a.Grantable:
		return "add it to " + key
	case a.Allowed && flag != "--sites" && byFlags:
		return "add --hide " + say.Word(policy.QuotePattern(subject))
	case a.Allowed && flag != "--sites":
		return "add it to files.hide"
	case a.Row != nil && !a.Row.Stock:
		return "remove that row"
	case a.Row != nil:
		return "write a level-3 policy without that row"
	}
	return "nothing"
}

func (r whyReport) print(w io.Writer, f format) (err error) {
	status := silent(exitFailed)
	table := [][]string{{"OP", "VERDICT", "WHY", "TO CHANGE IT"}}
	for _, a := range r.Answers {
		verdict, why := "refused", a.Reason
		if a.Allowed {
			verdict, status = "allowed", 0
		}
		if row := a.Row; row != nil {
			why = strings.TrimSuffix(fmt.Sprintf("%s, from %s at level %d, %s", row, row.From, row.Level, a.Reason), ", ")
		}
		table = append(table, []string{string(a.Op), verdict, why, a.Change})
	}
	if f == formatJSON {
		err = writeJSON(w, r)
	} else {
		fmt.Fprintln(w, say.Plain(r.Subject))
		err = writeTable(w, table)
	}
	return cmp.Or[error](err, status)
}
