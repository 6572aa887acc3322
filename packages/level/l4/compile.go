// Package l4 compiles a profile with its blanks filled (level 4) to files, sites
// and limits (level 3). Profiles and agents' presets are data files. It is pure.
package l4

import (
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Compile fills the profile's blanks, and adds the preset that the id names, if
// the profile is one for agents.
func Compile(role *policy.Role) (*policy.Nouns, error) { return CompileWith(nil, role) }

// CompileWith is [Compile] with the profiles and presets of another release.
func CompileWith(stock policy.Stock, role *policy.Role) (*policy.Nouns, error) {
	p, err := profileIn(stock, role)
	if err != nil {
		return nil, err
	}
	if err := checkTaken(p, role); err != nil {
		return nil, err
	}
	preset, _ := presetIn(stock, role)
	if role, err = Gather(role); err != nil {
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
		g.Secrets = extend(g.Secrets, b.Secrets)
	}
	if b.Database != "" {
		g.Database = policy.DatabaseOf(b.Database)
	}
	caps := &g.Process
	caps.MaxMemoryMB, caps.MaxPids, caps.MaxSeconds = lower(caps.MaxMemoryMB, b.MemoryMB), lower(caps.MaxPids, b.Pids), lower(caps.MaxSeconds, b.Seconds)
	if err := addModel(&g, role); err != nil {
		return nil, err
	}
	if g.Model != nil || hasModelKey(role.With) {
		if preset.NoDoor != "" {
			return nil, policy.Errorf("/id", "is %s, which %s, so the llm door could hold neither its models nor its tokens; leave out --model, --tokens and any model key", preset.Name, preset.NoDoor)
		}
		preset = preset.behindDoor(b.Model)
	}
	preset.addTo(&g)
	layers, err := layersOf(p, b)
	if err != nil {
		return nil, err
	}
	return &policy.Nouns{PBP: policy.Version, Level: 3, ID: role.ID, Workspace: b.Workspace, Grants: g, With: role.With, Layers: layers}, nil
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
	if use.Guard == nil {
		files.Write = append(files.Write, output)
		return
	}
	files.Guard = append(files.Guard, use.Guard.At(output))
}

func grantSites(g *policy.Grants, use policy.SitesUse, sites []string) {
	if sites == nil {
		return
	}
	n := networkOf(g)
	if use.Methods == nil && use.MaxBytes == nil {
		n.Sites = extend(n.Sites, sites)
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
