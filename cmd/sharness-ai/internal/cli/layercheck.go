package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// isOnlyALayer reports whether a document is a valid layer that does not compile, and
// cannot be meant to: it lets no program run. A layer may bound what it does not
// grant, as with commands.never and no profiles.
func isOnlyALayer(doc *policy.Document) bool {
	n, ok := doc.Body().(*policy.Nouns)
	if !ok || n.Files.Exec != nil || n.Files.ExecReadable || n.With != nil || n.Workspace != "" {
		return false
	}
	_, asLayer := l3.Layers(doc.Vocabularies(), n.ID, n)
	_, asPolicy := chain.Compile(doc)
	return asLayer == nil && asPolicy != nil
}

// onlyALayer returns the document that load read, if [isOnlyALayer] holds for it.
func (f *loadFlags) onlyALayer(doors policy.Vocabularies) *policy.Document {
	for _, in := range f.read {
		if doc, err := policy.Parse(in.Path, in.Data, doors...); in.Kind == policy.InputPolicy && err == nil && isOnlyALayer(doc) {
			return doc
		}
	}
	return nil
}

func reportLayer(cmd *cobra.Command, doc *policy.Document, asPolicy error) error {
	note := "it is for --layer, and is no policy by itself: " + asPolicy.Error()
	if frontend.IsJSON(cmd) {
		return frontend.WriteJSON(cmd.OutOrStdout(), checkReport{ID: doc.ID(), Level: doc.Level(), Hash: doc.Hash(), OK: true, Layer: true, Warnings: []string{note}})
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s is a valid layer: %s\n%s\n", say.Plain(doc.ID()), doc.Hash(), say.Plain(note))
	return err
}
