package l3

import (
	"maps"
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Layers reads a document as a layer with that name. The layers that it carries
// come with it.
func Layers(name string, nouns *policy.Nouns) ([]policy.Layer, error) {
	if err := nouns.CheckLabel(); err != nil {
		return nil, err
	}
	c := ceiling{layer: policy.Layer{Name: name}}
	if err := c.add("", nouns.Grants); err != nil {
		return nil, err
	}
	for i, f := range nouns.With {
		if err := c.addFragment("/with/"+strconv.Itoa(i), f); err != nil {
			return nil, err
		}
	}
	own, err := c.finish()
	if err != nil {
		return nil, err
	}
	carried, err := carriedLayers(nil, nouns)
	return append(carried, own), err
}

func carriedLayers(stock policy.Stock, nouns *policy.Nouns) (layers []policy.Layer, _ error) {
	for i, f := range append([]policy.Fragment{{Layers: nouns.Layers}}, nouns.With...) {
		for j, written := range f.Layers {
			at := "/layers/" + strconv.Itoa(j)
			if i > 0 {
				at = "/with/" + strconv.Itoa(i-1) + at
			}
			c := ceiling{compiler{stock: stock}, policy.Layer{Name: written.Name}}
			for _, vocabulary := range slices.Sorted(maps.Keys(written.Doors)) {
				c.bound(true, policy.Noun(vocabulary))
				c.addRows(vocabulary, written.Doors[vocabulary]...)
			}
			if err := c.add(at, written.Grants); err != nil {
				return nil, err
			}
			layer, err := c.finish()
			if err != nil {
				return nil, err
			}
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

// ceiling gathers a layer's keys as a compiler does a document's, and notes which it has.
type ceiling struct {
	compiler
	layer policy.Layer
}

func (c *ceiling) bound(has bool, nouns ...policy.Noun) {
	if has {
		c.layer.Bounds = append(c.layer.Bounds, nouns...)
	}
}

func (c *ceiling) addRows(vocabulary string, rows ...policy.Row) {
	if c.layer.Rows == nil && len(rows) > 0 {
		c.layer.Rows = map[string][]policy.Row{}
	}
	if len(rows) > 0 {
		c.layer.Rows[vocabulary] = append(c.layer.Rows[vocabulary], rows...)
	}
}

func (c *ceiling) add(at string, g policy.Grants) error {
	f := g.Files
	// To list what may be read is to describe the files: the rest is then as in a policy.
	c.bound(f.Read != nil, policy.NounRead, policy.NounWrite, policy.NounSocket, policy.NounDevice)
	c.bound(f.Write != nil, policy.NounWrite)
	c.bound(f.Exec != nil, policy.NounExec)
	c.bound(f.Sockets != nil, policy.NounSocket)
	c.bound(f.Devices != nil, policy.NounDevice)
	c.bound(g.Env != nil, policy.NounEnv)
	c.bound(g.Secrets != nil, policy.RoleKMS)
	if n := g.Network; n != nil {
		c.bound(n.None || n.Sites != nil || n.Requests != nil || n.ConnectTCPPorts != nil, "net", policy.NounConnect)
		c.bound(n.None || n.Publish != nil, policy.NounPublish)
		c.bound(n.Resolve != nil || n.Proxy != nil, policy.NounRoutes)
	}
	if m := g.Model; m != nil {
		c.bound(m.Upstreams != nil || m.Twin || m.Script != nil, "llm")
	}
	if w := g.Commands; w != nil {
		if c.bound(w.Profiles != nil, policy.RoleBash); w.Exclusive || w.App.Exec != nil || w.App.Sites != nil || w.App.Env != nil {
			return policy.Errorf(at+"/commands", `has no "exclusive" or "app" in a layer, which bounds the app and its commands alike`)
		}
	}
	if f.ExecReadable && f.Read == nil && f.Exec != nil {
		return policy.Errorf(at+"/files/exec_readable", "needs files.read beside files.exec in a layer")
	}
	return c.compiler.add(at, g)
}

func (c *ceiling) addFragment(at string, f policy.Fragment) error {
	l := &c.layer
	for _, row := range f.Rows {
		c.manifest.App.Rows = append(c.manifest.App.Rows, row)
		c.bound(!slices.Contains([]policy.Op{policy.OpGit, policy.OpHide, policy.OpReadOnly, policy.OpShield, policy.OpWatch, policy.OpReview}, row.Op), policy.Noun(row.Op))
	}
	for _, door := range f.Doors {
		c.bound(slices.Contains([]string{"net", "llm", "db", policy.RoleKMS, policy.RoleBash}, door.Vocabulary()), policy.Noun(door.Vocabulary()))
	}
	c.bound(f.Edges != nil, policy.NounEdges)
	if l.Doors, l.Edges = append(l.Doors, f.Doors...), append(l.Edges, f.Edges...); f.Level == 1 {
		l.With = append(l.With, f)
	}
	return c.add(at, f.Grants)
}
