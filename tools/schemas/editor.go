package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

// editorFile is where the front door embeds the schema from, seen from packages/level.
const editorFile = "../../cmd/sharness-ai/internal/edit/schema.json"

// descriptions has a sentence for each key, by the Go type that declares it.
//
//go:embed descriptions.json
var descriptions []byte

// editor builds one schema for a policy file of any kind. Unlike a contract's, it
// has descriptions, names each type once, and is of draft 7, which every editor reads.
type editor struct {
	descriptions map[string]map[string]string
	definitions  map[string]*jsonschema.Schema
	undescribed  []string
}

// editorSchema fails for a key that descriptions.json lacks.
func editorSchema() ([]byte, error) {
	e := editor{definitions: map[string]*jsonschema.Schema{}}
	if err := json.Unmarshal(descriptions, &e.descriptions); err != nil {
		return nil, fmt.Errorf("descriptions.json: %w", err)
	}
	has := func(key string) *jsonschema.Schema { return &jsonschema.Schema{Required: []string{key}} }
	// Without a level, a file is a door's rows, a profile, or v0.
	kind := &jsonschema.Schema{If: has("name"), Then: e.of(reflect.TypeFor[policy.Profile]()), Else: e.of(documents[3])}
	kind = &jsonschema.Schema{If: has("rows"), Then: e.of(reflect.TypeFor[wire.DoorPolicy]()), Else: kind}
	for level := 1; level <= 5; level++ {
		is := has("level")
		is.Properties = map[string]*jsonschema.Schema{"level": between(level, level)}
		kind = &jsonschema.Schema{If: is, Then: e.of(documents[level]), Else: kind}
	}
	kind.Schema, kind.Title, kind.Type = "http://json-schema.org/draft-07/schema#", "SHarness policy", "object"
	kind.Description = "A policy of any level, a profile, or one door's rows. `sharness-ai policy check` also checks the values."
	kind.Definitions = e.definitions
	slices.Sort(e.undescribed)
	if e.undescribed != nil {
		return nil, fmt.Errorf("add a sentence to tools/schemas/descriptions.json for %v", slices.Compact(e.undescribed))
	}
	text, err := json.MarshalIndent(kind, "", "  ")
	return append(text, '\n'), err
}

func between(least, most int) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))}
}

func (e *editor) of(t reflect.Type) *jsonschema.Schema { return shapeOf(t, e.of, e.object) }

func (e *editor) object(t reflect.Type) *jsonschema.Schema {
	s := closedObject()
	if t.Name() == "" {
		e.addKeys(s, t)
		return s
	} else if e.definitions[t.Name()] == nil {
		e.definitions[t.Name()] = s
		e.addKeys(s, t)
	}
	ref := &jsonschema.Schema{Ref: "#/definitions/" + t.Name()}
	if t == reflect.TypeFor[policy.Network]() {
		return &jsonschema.Schema{If: &jsonschema.Schema{Type: "string"}, Then: &jsonschema.Schema{Pattern: "^none$"}, Else: ref}
	}
	return ref
}

func (e *editor) addKeys(s *jsonschema.Schema, t reflect.Type) {
	for _, field := range standard.Vocabularies().Members(t) {
		key, property := field.Name, e.of(field.Type)
		switch key {
		case "pbp":
			property = between(policy.Version, policy.Version)
		case "level":
			property = between(1, 5)
		}
		property.Description = cmp.Or(e.descriptions[field.Owner.Name()][key], e.descriptions["*"][key])
		if property.Description == "" {
			e.undescribed = append(e.undescribed, field.Owner.Name()+"."+key)
		}
		s.Properties[key], s.PropertyOrder = property, append(s.PropertyOrder, key)
		// A missing list, count or text stands for an empty one.
		if !field.Optional && (field.Type.Kind() == reflect.String && key != "text" || key == "pbp" || key == "level" || key == "contain") {
			s.Required = append(s.Required, key)
		}
	}
}
