package frontend

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
)

// format is the value of a verb's --format.
type format struct {
	name    string
	choices []string
}

// WithFormat gives a verb --format, which is text, json or one of more. It returns the verb.
func WithFormat(cmd *cobra.Command, more ...string) *cobra.Command {
	cmd.Flags().Var(&format{"text", append([]string{"text", "json"}, more...)}, "format", "how to report")
	return cmd
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return strings.Join(f.choices, "|") }

func (f *format) Set(value string) error {
	if last := len(f.choices) - 1; !slices.Contains(f.choices, value) {
		return fmt.Errorf("it is %s or %s", strings.Join(f.choices[:last], ", "), f.choices[last])
	}
	f.name = value
	return nil
}

// IsJSON reports whether a verb was given --format json.
func IsJSON(cmd *cobra.Command) bool { return cmd.Flag("format").Value.String() == "json" }

// WriteJSON writes an indented value and a line end.
func WriteJSON[T any](w io.Writer, value T) error {
	if err := json.MarshalWrite(w, value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}

// WriteTable writes aligned columns, with each cell as plain text.
func WriteTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = say.Plain(cell)
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	return table.Flush()
}

// Report writes value if the verb was given --format json, and otherwise calls text.
func Report[T any](cmd *cobra.Command, value T, text func(io.Writer) error) error {
	if IsJSON(cmd) {
		return WriteJSON(cmd.OutOrStdout(), value)
	}
	return text(cmd.OutOrStdout())
}

// ReportTable is [Report] for a verb whose text is one table.
func ReportTable[T any](cmd *cobra.Command, value T, table [][]string) error {
	return Report(cmd, value, func(w io.Writer) error { return WriteTable(w, table) })
}
