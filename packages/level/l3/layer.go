package l3

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Layers reads a document as a layer with that name. The layers that it carries
// come with it.
func Layers(doors policy.Vocabularies, name string, nouns *policy.Nouns) ([]policy.Layer, error) {
	if err := CheckLabel(nouns); err != nil {
		return nil, err
	}
	b := newLayer(doors, nil, name)
	for at, f := range nouns.Parts() {
		boundLower(b, f)
		if err := bound(b, at, f.Grants); err != nil {
			return nil, err
		}
	}
	own, err := finish(b)
	if err != nil {
		return nil, err
	}
	carried, err := carriedLayers(doors, nil, nouns)
	return append(carried, own), err
}

func carriedLayers(doors policy.Vocabularies, release policy.Builtins, nouns *policy.Nouns) (layers []policy.Layer, _ error) {
	for at, f := range nouns.Parts() {
		for i, written := range f.Layers {
			b := newLayer(doors, release, written.Name)
			for _, vocabulary := range slices.Sorted(maps.Keys(written.Doors)) {
				b.Layer.AddBounds(policy.Noun(vocabulary))
				b.Layer.AddRows(vocabulary, written.Doors[vocabulary]...)
			}
			if err := bound(b, policy.Index(at+"/layers", i), written.Grants); err != nil {
				return nil, err
			}
			layer, err := finish(b)
			if err != nil {
				return nil, err
			}
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

func newLayer(doors policy.Vocabularies, release policy.Builtins, name string) *vocabulary.Builder {
	return &vocabulary.Builder{Doors: doors, Release: release, Manifest: new(policy.Manifest), Layer: &policy.Layer{Name: name}}
}

// bound gathers a layer's keys as a document's are, and notes which it has.
func bound(b *vocabulary.Builder, at string, g policy.Grants) error {
	when := func(has bool, nouns ...policy.Noun) {
		if has {
			b.Layer.AddBounds(nouns...)
		}
	}
	f, n := g.Files, g.Network
	// To list what may be read is to describe the files: the rest is then as in a policy.
	when(f.Read != nil, policy.NounRead, policy.NounWrite, policy.NounSocket, policy.NounDevice)
	when(f.Write != nil, policy.NounWrite)
	when(f.Exec != nil, policy.NounExec)
	when(f.Sockets != nil, policy.NounSocket)
	when(f.Devices != nil, policy.NounDevice)
	when(g.Env != nil, policy.NounEnv)
	when(n.ListsSites(), policy.NounConnect)
	when(n != nil && (n.None || n.Publish != nil), policy.NounPublish)
	if f.ExecReadable && f.Read == nil && f.Exec != nil {
		return policy.Errorf(at+"/files/exec_readable", "needs files.read beside files.exec in a layer")
	}
	add(b, at, g)
	return nil
}

// boundLower adds what a fragment has of levels 2 and 1.
func boundLower(b *vocabulary.Builder, f policy.Fragment) {
	l := b.Layer
	for _, row := range f.Rows {
		b.Manifest.App.Rows = append(b.Manifest.App.Rows, row)
		if !row.Op.IsMask() {
			l.AddBounds(policy.Noun(row.Op))
		}
	}
	for _, door := range f.Doors {
		if v := b.Doors.Named(door.Vocabulary()); v != nil && !v.Definition().OnlyRestricts {
			l.AddBounds(policy.Noun(door.Vocabulary()))
		}
	}
	if f.Edges != nil {
		l.AddBounds(policy.NounEdges)
	}
	l.Doors, l.Edges = append(l.Doors, f.Doors...), append(l.Edges, f.Edges...)
	if f.Level == 1 {
		l.With = append(l.With, f)
	}
}

func finish(b *vocabulary.Builder) (policy.Layer, error) {
	err := b.Run(vocabulary.Vocabulary.Bound, func() {})
	l, app := *b.Layer, b.Manifest.App
	if l.Bound(policy.NounEnv) {
		app.Env = slices.Concat(baseEnv, app.Env)
	}
	app.Rows, app.Env = policy.Distinct(app.Rows), policy.Distinct(app.Env)
	slices.Sort(l.Bounds)
	l.App, l.Bounds = app, slices.Compact(l.Bounds)
	return l, err
}

// CheckLabel refuses a "layer" that names a file: the key is a label, and applies nothing. It is
// no part of the document's own check, since a saved chain keeps the rows that it has.
func CheckLabel(d *policy.Nouns) error {
	if ext := strings.ToLower(path.Ext(d.Layer)); ext == ".yaml" || ext == ".yml" || ext == ".json" || strings.IndexAny(d.Layer, "/.~") == 0 {
		return policy.Errorf("/layer", `is only a label, and would not apply %q; give that file to --layer, or put its keys under "layers"`, policy.Clip(d.Layer))
	}
	return nil
}

// LayerName is what messages call the layer in a file. It has no folder, so that
// where the file is kept changes no hash.
func LayerName(id, path string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, id+" ("+filepath.Base(path)+")")
}
