package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/edit"
	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// fileReport is what a verb says of a policy file that it wrote.
type fileReport struct {
	File  string      `json:"file"`
	Level int         `json:"level"`
	Hash  policy.Hash `json:"hash"`
	// Was is the hash before an edit, if the file was valid then.
	Was policy.Hash `json:"was,omitzero"`
}

func (a app) policyNew() *cobra.Command {
	var level int
	cmd := &cobra.Command{
		Use:     "new [FILE]",
		Short:   "Write a commented starter to a new file, or to standard output",
		Example: "  sharness-ai policy new --level 5 agent.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, out := strings.Join(args, ""), cmd.OutOrStdout()
			name := file
			if len(args) == 0 && frontend.IsJSON(cmd) {
				name = ".json"
			}
			text, err := edit.Starter(name, level)
			if err != nil {
				return frontend.Usagef("%w", err)
			} else if len(args) == 0 {
				_, err = out.Write(text)
				return err
			}
			doc, err := policy.Parse(file, text, a.vocabularies()...)
			if err == nil {
				err = create(file, text)
			}
			if errors.Is(err, fs.ErrExist) {
				return &policy.Refusal{Err: fmt.Errorf("%s exists already, and is left as it is", file), Hint: "to change it, run `sharness-ai policy edit " + say.Word(file) + "`"}
			} else if err != nil {
				return err
			}
			if host, err := a.host(); err == nil {
				_ = host.Inputs().Rewritten(file, nil, text) // then it is known from its first launch
			}
			if frontend.IsJSON(cmd) {
				return frontend.WriteJSON(out, fileReport{File: file, Level: level, Hash: doc.Hash()})
			}
			_, err = fmt.Fprintf(out, "wrote %s, a level-%d policy: %s\nnext: sharness-ai policy check %s\n", say.Plain(file), level, doc.Hash(), say.Plain(say.Word(file)))
			return err
		},
	}
	cmd.Flags().IntVar(&level, "level", 3, "the `LEVEL`: 5 is a sentence, 4 a profile, 3 files and sites, 2 a manifest, 1 mechanisms")
	return frontend.WithFormat(cmd)
}

// create writes a file that must not exist, even as a link.
func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

func (a app) policyShow() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "show FILE",
		Short: "Say what a policy says, as it was understood; as JSON, the document that is hashed",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			docs, _, err := chain.ReadFile(args[0], a.vocabularies()...)
			if err != nil {
				return err
			}
			doc, out := docs[0], cmd.OutOrStdout()
			if frontend.IsJSON(cmd) {
				return frontend.WriteJSON(out, doc.Link().Document)
			}
			fmt.Fprintf(out, "%s, level %d (%s): %s\n", say.Plain(doc.ID()), doc.Level(), view.LevelName(doc.Level()), doc.Hash())
			var table [][]string
			last := ""
			for _, term := range chain.Terms(doc) {
				row := []string{"  " + view.Key(term), view.Value(term)}
				if row[0] == last {
					row[0] = ""
				} else {
					last = row[0]
				}
				table = append(table, row)
			}
			return frontend.WriteTable(out, table)
		},
	})
}

func policySchema() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of policies of every level, for an editor",
		Example: "  sharness-ai policy schema > sharness.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), edit.Schema)
			return err
		},
	}
}
