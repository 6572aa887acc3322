// Package l4 compiles a profile with its blanks filled (level 4) to files, sites
// and limits (level 3). Profiles and agents' presets are data files. It is pure.
package l4

import (
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Compile fills the profile's blanks, and adds the preset that the id names, if
// the profile is one for agents. A nil release means this one's profiles and presets.
func Compile(doors policy.Vocabularies, release policy.Builtins, role *policy.Role) (*policy.Nouns, error) {
	p, err := profileIn(release, role)
	if err != nil {
		return nil, err
	}
	if err := checkTaken(p, role); err != nil {
		return nil, err
	}
	preset, _ := presetIn(release, role)
	if err := preset.Check(doors); err != nil {
		return nil, policy.Errorf("/id", "has the preset %s: %v", preset.Name, err)
	}
	if role, err = Gather(doors, role); err != nil {
		return nil, err
	}
	b, g := role.Blanks, p.Grants
	if err := checkFilled(p, b); err != nil {
		return nil, err
	}
	if p.Workspace.Closed {
		b.Workspace = ""
	}
	grantWorkspace(&g.Files, p.Workspace, b.Workspace)
	grantOutput(&g.Files, p.Output, b.Output)
	grantSites(&g, p.Sites, b.Sites)
	if b.Secrets != nil {
		g.Secrets = policy.Extend(g.Secrets, b.Secrets)
	}
	caps := &g.Process
	caps.MaxMemoryMB, caps.MaxPids, caps.MaxSeconds = lower(caps.MaxMemoryMB, b.MemoryMB), lower(caps.MaxPids, b.Pids), lower(caps.MaxSeconds, b.Seconds)
	f := &vocabulary.Filling{Role: role, Profile: p, Grants: &g, Preset: preset}
	if err := fill(doors, f); err != nil {
		return nil, err
	}
	addPreset(f)
	layers, err := layersOf(p, b)
	if err != nil {
		return nil, err
	}
	return &policy.Nouns{PBP: policy.Version, Level: 3, ID: role.ID, Workspace: b.Workspace, Grants: g, With: role.With, Layers: layers}, nil
}

func fill(doors policy.Vocabularies, f *vocabulary.Filling) error {
	for _, door := range policy.Having[vocabulary.Filler](doors) {
		if err := door.Fill(f); err != nil {
			return err
		}
	}
	return nil
}

func grantWorkspace(files *policy.Files, use policy.WorkspaceUse, workspace string) {
	if workspace == "" {
		return
	}
	files.Read = append(files.Read, workspace)
	if use.Write {
		files.Write = append(files.Write, workspace)
	}
	for _, pattern := range use.Watch {
		// Not path.Join, which would turn "./x" into "x".
		files.Watch = append(files.Watch, strings.TrimSuffix(policy.QuotePattern(workspace), "/")+path.Join("/", pattern))
	}
}

func grantOutput(files *policy.Files, use policy.OutputUse, output string) {
	if output == "" {
		return
	}
	files.Read = append(files.Read, output)
	if len(use.Keys) == 0 {
		files.Write = append(files.Write, output)
	}
}

func grantSites(g *policy.Grants, use policy.SitesUse, sites []string) {
	if sites == nil {
		return
	}
	n := networkOf(g)
	if use.Methods == nil && use.MaxBytes == nil {
		n.Sites = policy.Extend(n.Sites, sites)
		return
	}
	for _, site := range sites {
		n.Requests = append(n.Requests, policy.Requests{Site: site, Methods: use.Methods, MaxBytes: use.MaxBytes})
	}
}

// networkOf returns the network as an object, in place of "none".
func networkOf(g *policy.Grants) *policy.Network {
	if g.Network == nil || g.Network.None {
		g.Network = new(policy.Network)
	}
	return g.Network
}
