package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/level/l1"
)

func (a app) policyTranslate() *cobra.Command {
	var loader loadFlags
	var to string
	var options l1.Options
	forms := strings.Join(l1.Forms(a.vocabularies()), ", ")
	cmd := &cobra.Command{
		Use:   "translate FILE --to FORM",
		Short: "Write a policy in another enforcer's form, and name the rows that it cannot hold",
		Long: "Translate writes the script, manifest or settings to standard output. The rows that the form\n" +
			"cannot hold are named in its opening comments or, if it has none, on standard error.",
		Example: "  sharness-ai policy translate agent.json --to bubblewrap >box.sh && sh box.sh make test",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(l1.Forms(a.vocabularies()), to) {
				return frontend.Usagef("--to is one of %s, not %q", forms, to)
			}
			c, err := loader.load(a, args[0])
			if err != nil {
				return err
			}
			if options.Host, err = a.host(); err != nil {
				return err
			}
			t, err := l1.Translate(c, to, options)
			if err != nil {
				return err
			}
			return frontend.Report(cmd, t, func(w io.Writer) error { return writeTranslation(w, cmd.ErrOrStderr(), t) })
		},
	}
	loader.register(cmd.Flags())
	cmd.Flags().StringVar(&to, "to", "", "the `FORM`: "+forms)
	cmd.Flags().StringVar(&options.Image, "image", "", "the container `IMAGE`, for docker and kubernetes")
	cmd.Flags().StringVar(&options.DoorImage, "door-image", "", "the `IMAGE` that has the doors, for kubernetes")
	cmd.Flags().StringVar(&options.Namespace, "namespace", "", "the `NAME` of the namespace, for kubernetes; with doors, \"default\" unless given")
	cmd.Flags().StringVar(&options.TrustDomain, "trust-domain", "cluster.local", "the `DOMAIN` of the workloads' SPIFFE IDs, for kubernetes")
	cmd.Flags().StringVar(&options.Identity, "identity", l1.IdentityCSI, "the `SOURCE` of their certificates: csi or secret")
	cmd.Flags().StringVar(&options.Principal, "principal", "", "the `ARN` of the user or role, for s3")
	_ = cmd.MarkFlagRequired("to") // these fail only for a flag that does not exist
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions(l1.Forms(a.vocabularies()), cobra.ShellCompDirectiveNoFileComp))
	return frontend.WithFormat(cmd)
}

// writeTranslation also speaks on stderr, since stdout usually goes to a file unread.
func writeTranslation(stdout, stderr io.Writer, t l1.Translation) error {
	_, err := io.WriteString(stdout, t.Text)
	summary := t.Summary()
	if strings.Contains(t.Text, summary[0]) {
		summary = []string{summary[0] + "; the opening comments name those not held"}
	}
	sayAll(stderr, "", summary)
	return err
}
