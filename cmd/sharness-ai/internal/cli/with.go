package cli

import (
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// addWith adds the rows of the level-3 documents that --with names, as fragments.
func (f *sentenceFlags) addWith(host launcher.Host, with []policy.Fragment) ([]policy.Fragment, error) {
	for _, name := range f.with {
		name = expandHome(host.Paths, name)
		in, err := f.files.add(policy.InputGrants, name)
		if err != nil {
			return nil, fmt.Errorf("--with: %w", err)
		}
		doc, err := policy.Parse(name, in.Data, host.Doors...)
		if err != nil {
			return nil, fmt.Errorf("--with: %w", err)
		}
		nouns, ok := doc.Body().(*policy.Nouns)
		if !ok {
			return nil, fmt.Errorf("--with: %s is of level %d, and only one of level 3 can be added", name, doc.Level())
		} else if nouns.Workspace != "" {
			return nil, fmt.Errorf("--with: %s names a workspace, so it is a whole policy; `sharness-ai run --policy` takes it", name)
		} else if err := l3.CheckLabel(nouns); err != nil {
			return nil, fmt.Errorf("--with: %w", doc.Locate(err))
		}
		with = append(append(with, policy.Fragment{Level: 3, Notes: "with " + nouns.ID, Grants: nouns.Grants, Layers: nouns.Layers}), nouns.With...)
	}
	return with, nil
}
