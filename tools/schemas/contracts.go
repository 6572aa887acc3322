package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var documents = map[int]reflect.Type{
	5: reflect.TypeFor[policy.Intent](), 4: reflect.TypeFor[policy.Role](), 3: reflect.TypeFor[policy.Nouns](),
	2: reflect.TypeFor[policy.Manifest](), 1: reflect.TypeFor[policy.Mechanisms](),
}

const (
	acceptsFormat = `{"pbp":1,"vocabulary":"sharness.level.l%d","routes":[{"op":"compile","method":"POST","path":"/v0/compile",
		"summary":"Compile a document to the level below.","body":{"max_bytes":%d,"schema":%s}}]}`
	// Level 1 is not compiled further. Its schema stands in level 2's EMITS.json, and levels 1 and 0 both take it.
	translateFormat = `{"pbp":1,"vocabulary":"sharness.level.l1","routes":[{"op":"translate","method":"POST","path":"/v0/translate/{path}",
		"summary":"Write a level-1 document in the form that the path names, and say what becomes of each row.",
		"query":["image","door_image","namespace","trust_domain","identity","principal"],"body":{"max_bytes":%d,"schema":%s}}]}`
	inspectFormat = `{"pbp":1,"vocabulary":"sharness.level.l0","routes":[{"op":"inspect","method":"POST","path":"/v0/inspect",
		"summary":"Say what would hold each row of a level-1 document on this host.","body":{"max_bytes":%d,"schema":%s}},
		{"op":"doctor","method":"GET","path":"/v0/doctor","summary":"Say what this host can hold."}]}`
	emitsSchema = `{"pbp":1,"emits":[{"vocabulary":"sharness.level.l1","schema":%s}]}`
	emitsHash   = `{"pbp":1,"emits":[{"vocabulary":"sharness.level.l%d","accepts":%q}]}`
)

// contracts returns the files by their path beneath packages/level.
func contracts() (map[string][]byte, error) {
	forEditors, err := editorSchema()
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	var emits string
	for level := 1; level <= 5; level++ {
		schema, err := schemaOf(level)
		if err != nil {
			return nil, err
		}
		if level == 1 {
			texts["l1/ACCEPTS.json"] = fmt.Sprintf(translateFormat, policy.MaxBytes, schema)
			texts["l0/ACCEPTS.json"] = fmt.Sprintf(inspectFormat, policy.MaxBytes, schema)
			emits = fmt.Sprintf(emitsSchema, schema)
			continue
		}
		accepts := fmt.Sprintf(acceptsFormat, level, policy.MaxBytes, schema)
		texts[fmt.Sprintf("l%d/ACCEPTS.json", level)] = accepts
		texts[fmt.Sprintf("l%d/EMITS.json", level)] = emits
		hash, err := policy.HashJSON([]byte(accepts))
		if err != nil {
			return nil, err
		}
		emits = fmt.Sprintf(emitsHash, level, hash)
	}
	files := map[string][]byte{editorFile: forEditors}
	for name, text := range texts {
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(text+"\n"), "", "  "); err != nil {
			return nil, err
		}
		files[name] = indented.Bytes()
	}
	return files, nil
}

// schemaOf gives a document's shape. What a schema cannot say well, such as the
// form of a path or a site, the policy module checks.
func schemaOf(level int) ([]byte, error) {
	defs := definitions{}
	s := defs.object(documents[level], false)
	s.Defs = defs
	s.Properties["pbp"], s.Properties["level"] = between(policy.Version, policy.Version), between(level, level)
	s.Required = slices.DeleteFunc(s.Required, func(key string) bool { return key == "blanks" })
	return json.Marshal(s)
}

// definitions are the schemas of struct types, by the type's name.
type definitions map[string]*jsonschema.Schema

func (defs definitions) object(t reflect.Type, inMap bool) *jsonschema.Schema {
	s := closedObject()
	for _, field := range standard.Vocabularies().Members(t) {
		s.Properties[field.Name], s.PropertyOrder = defs.of(field.Type, inMap), append(s.PropertyOrder, field.Name)
		if !field.Optional {
			s.Required = append(s.Required, field.Name)
		}
	}
	if t == reflect.TypeFor[policy.Network]() {
		return &jsonschema.Schema{OneOf: []*jsonschema.Schema{{Type: "string", Pattern: "^none$"}, s}}
	}
	return s
}

// of lets a list or a pointer be null where it is first met within a map. No document
// may have that, but the contracts say so, and other nodes pin their hashes.
func (defs definitions) of(t reflect.Type, inMap bool) *jsonschema.Schema {
	nullable := func(s *jsonschema.Schema) *jsonschema.Schema {
		if inMap && t != reflect.TypeFor[jsontext.Value]() && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) && s.Type != "" {
			s.Type, s.Types = "", []string{"null", s.Type}
		}
		return s
	}
	item := func(inner reflect.Type) *jsonschema.Schema { return defs.of(inner, inMap || t.Kind() == reflect.Map) }
	object := func(named reflect.Type) *jsonschema.Schema {
		if defs[named.Name()] == nil {
			defs[named.Name()] = nullable(defs.object(named, inMap))
		}
		return &jsonschema.Schema{Ref: "#/$defs/" + named.Name()}
	}
	return nullable(shapeOf(t, item, object))
}
