package l3

import (
	_ "embed"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed catalogue.json
	catalogue []byte
	//go:embed groups.json
	groups []byte
	//go:embed registries.json
	registries []byte
	//go:embed secrets.json
	knownSecrets []byte
	//go:embed apis.json
	knownAPIs []byte
	//go:embed partitions.json
	partitions []byte
)

// Stock returns the data that this release's level 3 has built in. It must not be changed.
func Stock() policy.Stock {
	return policy.Stock{
		"catalogue.json": catalogue, "groups.json": groups, registriesFile: registries,
		"secrets.json": knownSecrets, "apis.json": knownAPIs, partitionsFile: partitions,
	}
}

// readStock decodes one file of a release's data.
func readStock[T any](stock policy.Stock, name string) (content T, _ error) {
	if stock == nil {
		stock = Stock()
	}
	if err := json.Unmarshal(stock[name], &content); err != nil {
		return content, fmt.Errorf("the built-in %s: %w", name, err)
	}
	return content, nil
}
