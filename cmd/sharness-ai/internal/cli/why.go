package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/launcher"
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
	var source subjectFlags
	cmd := &cobra.Command{
		Use:   "why [flags] PATH|HOST...",
		Short: "Say whether a path or site is allowed, by which row, and what would change that",
		Long: "Why answers for the policy in --policy, or else for the one that contain would make here\n" +
			"from the same flags. It exits with 1 if all is refused on some path or host, and else with 0.",
		Example: "  sharness-ai why ~/.ssh\n  sharness-ai why --sites @github api.github.com",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.onHost(func(cmd *cobra.Command, subjects []string, host launcher.Host) error {
			c, err := source.chain(a)
			if err != nil {
				return err
			}
			report, err := launcher.Inspect(c, host)
			if err != nil {
				return err
			}
			sayAll(cmd.ErrOrStderr(), "warning: this launches only with --best-effort, since nothing holds ", report.Unheld)
			allowed := true
			for _, subject := range subjects {
				r, err := ask(report, host, subject, source.file == "")
				if err == nil {
					r.blameLayers(c, subject, placesOf(host).real())
					err = r.print(cmd)
				}
				if err != nil {
					return err
				}
				allowed = allowed && slices.ContainsFunc(r.Answers, func(a whyAnswer) bool { return a.Allowed })
			}
			return failUnless(allowed)
		}),
	}
	source.register(cmd, a.doors)
	return frontend.WithFormat(cmd)
}

func ask(report *launcher.Report, host launcher.Host, subject string, byFlags bool) (r whyReport, err error) {
	if isPath(subject) {
		typed := absolute(host.Paths, subject)
		p, _ := host.Paths.Resolve(typed) // it need not exist
		r.Subject = p.Real
		for _, a := range report.WhyPath(host, typed) {
			r.Answers = append(r.Answers, whyAnswer{a, pathChange(a, r.Subject, byFlags)})
		}
		return r, nil
	}
	d, a, ok := report.Why(subject)
	if !ok { // most things that are no path are meant as a site
		_, err := netsite.Parse(subject)
		return r, frontend.Usagef("%w", cmp.Or(err, fmt.Errorf("no door knows %q", subject)))
	}
	return whyReport{d.Subject, []whyAnswer{{a, change(a, d.Subject, d.Flag, d.Key, byFlags)}}}, nil
}

func isPath(subject string) bool {
	_, err := os.Lstat(subject)
	hostLike := strings.ContainsAny(subject, ".:") || subject == "localhost"
	return err == nil || !strings.Contains(subject, "://") && (!hostLike || strings.Contains(subject, "/") || strings.HasPrefix(subject, "."))
}

func pathChange(a launcher.Answer, path string, byFlags bool) string {
	switch {
	case a.Allowed && byFlags:
		return "add --hide " + say.Word(policy.QuotePattern(path))
	case a.Allowed:
		return "add it to files.hide"
	case a.Op == policy.OpWrite:
		return change(a, path, "--write", "files.write", byFlags)
	}
	return change(a, path, "--read", "files."+string(a.Op), byFlags)
}

func change(a launcher.Answer, subject, flag, key string, byFlags bool) string {
	switch {
	case a.Grantable && byFlags && flag != "":
		return "add " + flag + " " + say.Word(subject)
	case a.Grantable:
		return "add it to " + key
	case a.Row != nil && !a.Row.Builtin:
		return "remove that row"
	case a.Row != nil:
		return "write a level-3 policy without that row"
	}
	return "nothing"
}

func (r whyReport) print(cmd *cobra.Command) error {
	w := cmd.OutOrStdout()
	table := [][]string{{"OP", "VERDICT", "WHY", "TO CHANGE IT"}}
	for _, a := range r.Answers {
		verdict, why := "refused", a.Reason
		if a.Allowed {
			verdict = "allowed"
		}
		if row := a.Row; row != nil {
			why = strings.TrimSuffix(fmt.Sprintf("%s, from %s at level %d, %s", row, row.From, row.Level, a.Reason), ", ")
		}
		table = append(table, []string{string(a.Op), verdict, why, a.Change})
	}
	if frontend.IsJSON(cmd) {
		return frontend.WriteJSON(w, r)
	}
	fmt.Fprintln(w, say.Plain(r.Subject))
	return frontend.WriteTable(w, table)
}
