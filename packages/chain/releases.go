package chain

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// releases has the built-in data of each release, so that the chains which it saved can
// be recomputed. A chain does not carry that data itself: the written document's
// hash would not cover it, so whoever could rewrite the chain could widen a
// built-in profile under a hash that the person trusts.
//
//go:embed releases
var releases embed.FS

// release is one file of releases.
type release struct {
	PBP      int             `json:"pbp"`
	Builtins policy.Builtins `json:"stock"`
	name     string
}

// readReleases returns the releases, the newest first.
func readReleases() (all []release, _ error) {
	files, err := releases.ReadDir("releases")
	if err != nil {
		return nil, err
	}
	for _, file := range slices.Backward(files) {
		r := release{name: strings.TrimSuffix(file.Name(), ".json")}
		text, err := releases.ReadFile("releases/" + file.Name())
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil {
			return nil, fmt.Errorf("the data of release %s: %w", r.name, err)
		}
		all = append(all, r)
	}
	return all, nil
}

// recompute returns the options under which saved is what its first document
// compiles to, and the name of the release if that is not this one.
func recompute(saved Chain, earlier func() ([]release, error)) (Options, string, error) {
	o := recorded(saved)
	refusal := o.gives(saved)
	if refusal == nil {
		return o, "", nil
	}
	all, err := earlier()
	for _, r := range all {
		o.release = r.Builtins
		if o.gives(saved) == nil {
			return o, r.name, nil
		}
	}
	if err != nil {
		return o, "", err
	}
	return o, "", refusal
}

func (o Options) gives(saved Chain) error {
	c, err := o.Compile(saved[0])
	if err != nil {
		return err
	}
	return c.matches(saved)
}

// withTodaysNodes returns the options with this release's catalogue, since a launch
// holds each node to the contract that the manifest pins.
func (o Options) withTodaysNodes() Options {
	o.release = maps.Clone(o.release)
	delete(o.release, policy.CatalogueFile)
	return o
}
