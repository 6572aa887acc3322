package vocabulary

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Builder is a level-3 document on its way to a manifest or to a layer. Each vocabulary
// is called once, with the app's own rows in place. What has to wait for the other
// doors, it hands to [Builder.Then] or [Builder.Last].
type Builder struct {
	Doors policy.Vocabularies
	// Release is set while a chain that an earlier release saved is recomputed.
	Release policy.Builtins
	// Sources are the document's own keys, and then each fragment's.
	Sources  []Source
	Manifest *policy.Manifest
	// Layer is set for [Vocabulary.Bound]. It gets the manifest's App at the end.
	Layer *policy.Layer

	// Secrets are the entries of "secrets". A door deletes one that it serves itself.
	Secrets []Secret
	// SecretRows are what a layer is to allow in the door that holds secrets.
	SecretRows []policy.Row
	// NeedsSites asks for the door that carries sites, even if no key lists one.
	NeedsSites bool
	// AppSites are for the app alone, and not for its commands.
	AppSites AppSites

	then, last []func() error
	routes     []Route
	route      func(Route) error
}

// Source is grants, and the pointer to where they were written.
type Source struct {
	At string
	policy.Grants
}

// Secret is an entry of "secrets": NAME, or NAME@SITE.
type Secret struct{ Name, Site, At string }

// AppSites is a list of sites as it was written. The door that carries sites sets
// Rows to their rows, and Others to those of every other list.
type AppSites struct {
	At           string
	Written      []string
	Rows, Others []policy.Row
}

// Route asks that a door, and not the app, may reach a site.
type Route struct {
	Role string
	// Site is the site's row.
	Site policy.Row
	// Claim, if set, is asked about each of the app's rows that covers the site.
	// The row is dropped, unless Claim refuses the document.
	Claim func(policy.Row) error
	// Twin says that the door itself reaches nothing.
	Twin bool
}

// Then runs step once every vocabulary has been called.
func (b *Builder) Then(step func() error) { b.then = append(b.then, step) }

// Last runs step once the doors of level-2 fragments have been added too.
func (b *Builder) Last(step func() error) { b.last = append(b.last, step) }

// Run calls each vocabulary, and then their steps, with addFragments between the two kinds.
func (b *Builder) Run(call func(Vocabulary, *Builder) error, addFragments func()) error {
	for _, door := range b.Doors {
		v, ok := door.(Vocabulary)
		if !ok {
			return fmt.Errorf("the vocabulary %s does not compile its keys", door.Definition().Name)
		} else if err := call(v, b); err != nil {
			return err
		}
	}
	if err := run(b.then); err != nil {
		return err
	}
	addFragments()
	return run(b.last)
}

func run(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Route hands r to the door that carries sites, now or once that is built.
func (b *Builder) Route(r Route) error {
	b.NeedsSites = b.NeedsSites || !r.Twin && b.Layer == nil
	if b.route != nil {
		return b.route(r)
	}
	b.routes = append(b.routes, r)
	return nil
}

// ServeRoutes gives route every [Route], those asked for so far and any later one.
func (b *Builder) ServeRoutes(route func(Route) error) error {
	b.route = route
	for _, r := range b.routes {
		if err := route(r); err != nil {
			return err
		}
	}
	return nil
}

// PublishedAt returns the pointer to the last list of published ports, or "" if there is none.
func (b *Builder) PublishedAt() (at string) {
	for _, source := range b.Sources {
		if source.Network != nil && len(source.Network.Publish) > 0 {
			at = source.At + "/network/publish"
		}
	}
	return at
}

// Target returns a door without rows, from the manifest's catalogue or else the built-in one.
func (b *Builder) Target(name string) (policy.Door, error) {
	targets, err := b.targets()
	if err != nil {
		return policy.Door{}, err
	}
	var names []string
	for _, t := range targets {
		if t.Name == name {
			return t.Door(), nil
		}
		names = append(names, t.Name)
	}
	if b.Manifest.Catalogue != nil {
		return policy.Door{}, fmt.Errorf("the catalogue does not offer %s; it has %s", name, cmp.Or(strings.Join(names, ", "), "no target"))
	}
	return policy.Door{}, fmt.Errorf("the catalogue has no %s; the nearest is %s", name, policy.Nearest(name, names))
}

func (b *Builder) targets() ([]policy.Target, error) {
	if b.Manifest.Catalogue != nil {
		return b.Manifest.Catalogue, nil
	} else if b.Release[policy.CatalogueFile] == nil {
		return Targets(b.Doors)
	}
	file, err := ReadBuiltin[catalogue](b.Release, nil, policy.CatalogueFile)
	return file.Targets, err
}

// AddDoor adds a door, with the app's edge to it.
func (b *Builder) AddDoor(d policy.Door) {
	b.Manifest.Doors = append(b.Manifest.Doors, d)
	b.Manifest.Edges = append(b.Manifest.Edges, d.EdgeFrom(policy.RoleApp))
}

// AllowDoor makes the layer name a door, and lets that have the secrets of its rows.
func (b *Builder) AllowDoor(d policy.Door) {
	b.Layer.Doors = append(b.Layer.Doors, d)
	b.SecretRows = append(b.SecretRows, d.SecretRows()...)
}

// Lower sets a cap, of which zero is none, to the tighter of itself and to.
func Lower(limit, to *int64) {
	if to != nil && *to > 0 && (*limit == 0 || *to < *limit) {
		*limit = *to
	}
}
