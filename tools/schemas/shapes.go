package main

import (
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// shapeOf returns the schema of a type. item gives that of what a list or a map holds, and object that of a struct.
func shapeOf(t reflect.Type, item, object func(reflect.Type) *jsonschema.Schema) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[jsontext.Value]():
		return &jsonschema.Schema{Type: "object"}
	case reflect.TypeFor[policy.Hash]():
		return &jsonschema.Schema{Type: "string", Pattern: "^sha256:[0-9a-f]{64}$"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem(), item, object)
	case reflect.Struct:
		return object(t)
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: item(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: item(t.Elem())}
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	default:
		return &jsonschema.Schema{Type: "integer"}
	}
}

// closedObject returns the schema of an object that has no keys yet, and takes no others.
func closedObject() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
}
