package l4

import (
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// layersOf returns the layer of the subcommand that the blanks name, if they name one.
func layersOf(p *policy.Profile, b policy.Blanks) ([]policy.Ceiling, error) {
	if b.Subcommand == "" {
		return nil, nil
	}
	s, ok := p.Subcommands[b.Subcommand]
	if !ok {
		names := slices.Sorted(maps.Keys(p.Subcommands))
		return nil, policy.Errorf("/blanks/subcommand", "the profile %s has no subcommand %q; the nearest is %q, of %s",
			p.Name, b.Subcommand, policy.Nearest(b.Subcommand, names), strings.Join(names, ", "))
	}
	for _, key := range s.Required {
		if !slices.Contains(b.Filled(), key) {
			return nil, policy.Errorf("/blanks/"+key, "is required by %s under the profile %s", b.Subcommand, p.Name)
		}
	}
	var kept policy.Grants
	for _, blank := range s.Keeps {
		switch blank {
		case "workspace":
			grantWorkspace(&kept.Files, p.Workspace, b.Workspace)
		case "output":
			grantOutput(&kept.Files, policy.OutputUse{}, b.Output)
		case "sites":
			networkOf(&kept).Sites = b.Sites
		}
	}
	layer := policy.Ceiling{Name: p.Name + " " + b.Subcommand, Grants: s.Layer.Grants, Doors: s.Layer.Doors}
	files := &layer.Files
	if files.Read != nil || files.Write != nil { // either one bounds writing
		files.Write = policy.Extend(files.Write, kept.Files.Write)
	}
	if files.Read != nil {
		files.Read = policy.Extend(files.Read, kept.Files.Read)
	}
	if n := layer.Network; n.ListsSites() && kept.Network != nil {
		if n.None {
			*n = policy.Network{Publish: []int{}}
		}
		n.Sites = policy.Extend(n.Sites, kept.Network.Sites)
	}
	return []policy.Ceiling{layer}, nil
}
