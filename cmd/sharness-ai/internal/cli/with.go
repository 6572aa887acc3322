package cli

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// withFlags is --with: level-3 documents whose rows join the sentence as fragments.
type withFlags struct {
	names []string
}

func (f *withFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.names, "with", nil, "add the rows of the level-3 document in `FILE`, as --learn writes it; repeatable")
}

func (f *withFlags) add(files *inputFiles, host launcher.Host, with []policy.Fragment) ([]policy.Fragment, error) {
	for _, name := range f.names {
		name = expandHome(host.Paths, name)
		in, err := files.add(policy.InputGrants, name)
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
