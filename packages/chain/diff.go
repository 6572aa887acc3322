package chain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// maxPlacings bounds how often one comparison applies the layers anew.
const maxPlacings = 1024

// Wider returns each way in which c allows more than other. Both are compiled
// without a [narrow.Real], and the answer is the same on every host.
func (c Chain) Wider(other Chain) ([]policy.Taken, error) {
	m, than := Body[*policy.Manifest](c), Body[*policy.Manifest](other)
	if m == nil || than == nil {
		return nil, errors.New("a document of level 1 cannot be compared; use the level above it")
	}
	wider := narrow.Wider(c.Doors(), m, narrow.Whole("", than), nil)
	if !slices.ContainsFunc(m.Layers, func(l policy.Layer) bool { return slices.ContainsFunc(l.Took, isPath) }) {
		return wider, nil
	}
	more, err := c.widerSomewhere(other)
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(append(wider, more...), func(t policy.Taken) bool {
		key := [2]string{t.Of, excess(t)}
		repeat := seen[key]
		seen[key] = true
		return repeat
	}), err
}

func isPath(t policy.Taken) bool {
	op, _, _ := strings.Cut(t.Row, " ")
	return slices.Contains([]policy.Op{policy.OpRead, policy.OpWrite, policy.OpExec, policy.OpSocket, policy.OpDevice}, policy.Op(op))
}

// widerSomewhere finds what comparing names hides. By name, a layer that allows
// ~/work takes "." away, yet a launch in ~/work keeps it. So the two chains are
// also compared with "." and "~" at each path that c names.
func (c Chain) widerSomewhere(other Chain) (wider []policy.Taken, _ error) {
	m, layers, err := c.unlayered()
	than, otherLayers, otherErr := other.unlayered()
	if err := errors.Join(err, otherErr); err != nil {
		return nil, err
	}
	paths := LayerPaths(c.Doors(), narrow.Whole("", m))
	for _, l := range layers {
		paths = append(paths, LayerPaths(c.Doors(), l)...)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	if len(paths) > maxPlacings {
		return nil, fmt.Errorf("a policy whose layers take paths away can be compared if it names at most %d paths", maxPlacings)
	}
	for _, place := range paths {
		for _, anchor := range []string{".", "~"} {
			if place[0] == '.' || place[0] == anchor[0] || place == "/" {
				continue
			}
			real := placing(anchor, place)
			has, err := narrow.Apply(c.Doors(), m, layers, real)
			limit, otherErr := narrow.Apply(c.Doors(), than, otherLayers, real)
			if err != nil || otherErr != nil { // no launch there
				continue
			}
			for _, t := range narrow.Wider(c.Doors(), has, narrow.Whole("", limit), real) {
				t.Note = "if " + anchor + " is " + place
				wider = append(wider, t)
			}
		}
	}
	return wider, nil
}

func placing(anchor, place string) narrow.Real {
	return func(path string) string {
		if policy.Within(path, anchor) {
			return place + path[1:]
		}
		return path
	}
}

// unlayered returns the chain's manifest as it was before its layers, and those.
func (c Chain) unlayered() (*policy.Manifest, []policy.Layer, error) {
	o := recorded(c)
	m, err := o.expand(c[:max(c[0].Level()-2, 1)])
	return m, o.Layers, err
}
