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
)

var documents = map[int]reflect.Type{
	5: reflect.TypeFor[policy.Intent](), 4: reflect.TypeFor[policy.Role](), 3: reflect.TypeFor[policy.Nouns](),
	2: reflect.TypeFor[policy.Manifest](), 1: reflect.TypeFor[policy.Mechanisms](),
}

const (
	hashPattern   = "^sha256:[0-9a-f]{64}$"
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
	network, err := jsonschema.For[policy.Network](nil)
	if err != nil {
		return nil, err
	}
	s, err := jsonschema.ForType(documents[level], &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[jsontext.Value](): {Type: "object"},
		reflect.TypeFor[policy.Hash]():    {Type: "string", Pattern: hashPattern},
		reflect.TypeFor[policy.Network](): {OneOf: []*jsonschema.Schema{{Type: "string", Pattern: "^none$"}, network}},
	}})
	if err != nil {
		return nil, err
	}
	dropNull(s)
	nameTypes(s, documents[level])
	exactly := func(n int) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "integer", Minimum: new(float64(n)), Maximum: new(float64(n))}
	}
	s.Properties["pbp"], s.Properties["level"] = exactly(policy.Version), exactly(level)
	s.Required = slices.DeleteFunc(s.Required, func(key string) bool { return key == "blanks" })
	return json.Marshal(s)
}

// dropNull undoes the library's rule that a Go slice or pointer may be null.
func dropNull(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.Types = slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" }); len(s.Types) == 1 {
		s.Type = s.Types[0]
	}
	s.Types = nil
	dropNull(s.Items)
	for _, child := range s.Properties {
		dropNull(child)
	}
	for _, child := range s.OneOf {
		dropNull(child)
	}
}
