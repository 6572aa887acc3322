// Package schema checks JSON text against a JSON Schema.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxDepth  = 64
	maxValues = 1 << 16
)

const (
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
	draft7    = "://json-schema.org/draft-07/schema#"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct{ resolved *jsonschema.Resolved }

// Compile reads a schema of draft 2020-12 or 7. It refuses a reference to another
// document, and an unknown keyword, which the standard would have it ignore.
func Compile(text []byte) (*Schema, error) {
	var s jsonschema.Schema
	if err := s.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", draft2020, "http" + draft7, "https" + draft7}, s.Schema) {
		return nil, fmt.Errorf("%q is neither draft 2020-12 nor draft 7", s.Schema)
	}
	if err := knownKeywords(&s); err != nil {
		return nil, err
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Schema{resolved}, nil
}

func knownKeywords(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for keyword := range s.Extra {
		if !strings.HasPrefix(keyword, "x-") {
			return fmt.Errorf("%q is not a JSON Schema keyword", keyword)
		}
	}
	var children []*jsonschema.Schema
	for _, field := range reflect.ValueOf(s).Elem().Fields() {
		if !field.CanInterface() {
			continue
		}
		switch child := field.Interface().(type) {
		case *jsonschema.Schema:
			children = append(children, child)
		case []*jsonschema.Schema:
			children = append(children, child...)
		case map[string]*jsonschema.Schema:
			children = slices.AppendSeq(children, maps.Values(child))
		}
	}
	for _, child := range children {
		if err := knownKeywords(child); err != nil {
			return err
		}
	}
	return nil
}

// Check reports how one JSON value fails the schema. The error may quote the value.
func (s *Schema) Check(text []byte) error {
	var value any // the validator's own form of a JSON value
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	return s.resolved.Validate(value)
}

// Split returns the JSON values that follow one another in text. It refuses a
// repeated key, invalid UTF-8, deep nesting and a great many values.
func Split(text []byte) ([]jsontext.Value, error) {
	var values []jsontext.Value
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	for start := int64(0); ; {
		_, err := dec.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, err
		case dec.StackDepth() > maxDepth:
			return nil, fmt.Errorf("nested more than %d levels deep", maxDepth)
		case len(values) == maxValues:
			return nil, fmt.Errorf("more than %d values", maxValues)
		case dec.StackDepth() == 0:
			values = append(values, bytes.TrimSpace(text[start:dec.InputOffset()]))
			start = dec.InputOffset()
		}
	}
}
