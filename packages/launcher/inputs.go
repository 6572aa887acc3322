package launcher

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher/inputs"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// checkInputs refuses a chain that was made from a file which an app may have rewritten.
func (l Launch) checkInputs() error {
	for _, in := range l.Inputs {
		vouchers := l.vouchers(in)
		vouched := slices.ContainsFunc(vouchers, func(hash policy.Hash) bool { return slices.Contains(l.Expected, hash) })
		vouching := "--expect-hash " + strings.Join(slices.Compact([]string{string(l.Chain[0].Hash()), string(vouchers[0])}), " --expect-hash ")
		// The person may take such a file for edited, and an app that tried to widen a launch should not go unnoticed.
		if run := l.Host.Workspace.HeldBy(l.Host.Sandbox(), in.Path); run != "" && !vouched {
			return &Error{
				Exit: ExitRefused, Err: fmt.Errorf("the %s %q changed while an app could write it, and the change is held", in.Kind, in.Path),
				Hint: fmt.Sprintf("`sharness-ai changes %s` shows it; then `accept` it or `accept --discard` it, or vouch for the file as it is with %s", run, vouching),
			}
		}
		err := l.Host.Inputs().Accept(in, vouched)
		if errors.As(err, new(*inputs.ChangedError)) {
			return &Error{Exit: ExitRefused, Err: err, Hint: "read it, then run again with " + vouching}
		} else if err != nil {
			return StateError(err)
		}
	}
	return nil
}

// vouchers returns the hashes that cover all that a file put into the chain, the one
// to suggest first. The written document's covers no layer, and does not say which
// release's profile a saved chain has.
func (l Launch) vouchers(in policy.Input) (hashes []policy.Hash) {
	docs := l.Chain[:1]
	if in.Kind == policy.InputLayer || in.Kind == policy.InputPolicy && chain.IsSaved(in) {
		docs = l.Chain[max(0, len(l.Chain)-2):]
	}
	for _, doc := range docs {
		hashes = append(hashes, doc.Hash())
	}
	return hashes
}
