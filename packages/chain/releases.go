package chain

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// releases has the stock of each release, so that the chains which it saved can
// be recomputed. A chain does not carry that data itself: the written document's
// hash would not cover it, so whoever could rewrite the chain could widen a
// built-in profile under a hash that the person trusts.
//
//go:embed releases
var releases embed.FS

// release is one file of releases.
type release struct {
	PBP   int          `json:"pbp"`
	Stock policy.Stock `json:"stock"`
	name  string
}

// currentStock returns all that this release's compilers have built in.
func currentStock() policy.Stock {
	stock := l4.Stock()
	maps.Copy(stock, l3.Stock())
	return stock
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
		if o.stock = r.Stock; o.gives(saved) == nil {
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
	const catalogue = "catalogue.json"
	o.stock = maps.Clone(o.stock)
	o.stock[catalogue] = l3.Stock()[catalogue]
	return o
}
