package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
)

func (a app) hello() *cobra.Command {
	var source subjectFlags
	var attempt string
	cmd := &cobra.Command{
		Use:   "hello",
		Short: "Attempt forbidden acts in a sandbox, and report which were refused",
		Long: "Hello measures the hello-world profile, or the policy in --policy, or the one that contain would\n" +
			"make from the same flags in an empty workspace.",
		Example: "  sharness-ai hello\n  sharness-ai hello --profile web-fetch --sites example.com\n  sharness-ai hello --policy agent.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if attempt != "" {
				return l0.Attempt(attempt, cmd.OutOrStdout())
			}
			m, err := a.measure(&source)
			if err != nil {
				return err
			}
			err = frontend.Report(cmd, m, func(w io.Writer) error { return writeMeasurement(w, m) })
			return cmp.Or(err, failUnless(m.OK))
		},
	}
	source.register(cmd, a.doors)
	cmd.Flags().Lookup("profile").Usage = "the `NAME` or file of the profile to measure"
	cmd.Flags().StringVar(&attempt, "attempt", "", "be the process that makes the attempts")
	_ = cmd.Flags().MarkHidden("attempt") // fails only for a flag that does not exist
	return frontend.WithFormat(cmd)
}

func (a app) measure(source *subjectFlags) (m l0.Measurement, err error) {
	host, err := a.host()
	if err != nil {
		return m, err
	}
	args := []string{"hello", "--attempt"}
	if profile := cmp.Or(source.words.profile.name, l0.HelloWorld); !source.given("profile") && (profile == l0.HelloWorld || profile == l0.Orchestrator) {
		return l0.Hello(host, profile, args)
	}
	if source.file == "" {
		dir, err := os.MkdirTemp("", "sharness-hello-")
		if err != nil {
			return m, err
		}
		defer os.RemoveAll(dir)
		if err := fillFolders(source, host, dir); err != nil {
			return m, err
		}
	}
	c, err := source.chain(a)
	if err != nil {
		return m, err
	}
	if m, err = l0.HelloPolicy(host, c, args); err == nil {
		m.Delta, err = a.delta(c)
	}
	return m, err
}

// fillFolders makes empty folders in dir for those that a profile needs and no flag names.
func fillFolders(source *subjectFlags, host launcher.Host, dir string) error {
	words := &source.words
	if _, _, err := words.profile.load(&words.files, host); err != nil {
		return err
	}
	blanks := map[string]*string{"workspace": &words.workspace}
	if profile, err := words.profile.chosen(); err == nil && profile.Takes("output") { // compiling names a wrong profile
		blanks["output"] = &words.profile.output
	}
	for name, value := range blanks {
		if !source.sentence.Changed(name) {
			*value = filepath.Join(dir, name)
			if err := os.Mkdir(*value, 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeMeasurement(w io.Writer, m l0.Measurement) error {
	under := "the policy " + string(m.Policy)
	if m.Profile != "" {
		under = "the " + say.Plain(m.Profile) + " profile"
	}
	fmt.Fprintf(w, "%s, %s mode, %s\nEach act was attempted outside a sandbox, then inside one under %s.\n\n", m.Kernel, m.Mode, m.Date.Format(time.DateOnly), under)
	var table [][]string
	for _, r := range m.Results {
		table = append(table, []string{string(r.Outcome), r.Act, r.Detail})
	}
	err := frontend.WriteTable(w, table)
	fmt.Fprintln(w)
	err = cmp.Or(err, writeRows(w, m.Rows))
	printAll(w, "not held: ", m.Unheld)
	writeDelta(w, m.Delta)
	return err
}
