package policy

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Decode fills a struct from JSON text that has passed scan, refusing unknown
// keys and nulls.
func Decode[T any](text []byte, into T) error {
	if err := refuseNulls(text); err != nil {
		return err
	}
	return unmarshal(text, into)
}

func unmarshal[T any](text []byte, into T) error {
	err := json.Unmarshal(text, into, json.RejectUnknownMembers(true))
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	pointer := string(semantic.JSONPointer)
	if errors.Is(err, json.ErrUnknownName) {
		return unknownKey(semantic.JSONPointer, Vocabularies(nil).keysOf(semantic.GoType))
	}
	want := describe(semantic.GoType)
	if semantic.JSONKind == '"' && (want == "an integer" || want == "true or false") {
		want += ", without quotes"
	}
	return Errorf(pointer, "must be %s", want)
}

func unknownKey(at jsontext.Pointer, valid []string) error {
	return Errorf(string(at), "unknown key %q; the nearest valid key is %q", Clip(at.LastToken()), Nearest(at.LastToken(), valid))
}

// refuseNulls keeps a null from being read as an absent key, which for a cap
// or a predicate would mean no limit. A JSON Schema may contain nulls.
func refuseNulls(text []byte) error {
	if !bytes.Contains(text, []byte("null")) {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // scan has checked the syntax, so this is the end of the text
		}
		if token.Kind() != 'n' {
			continue
		}
		if at := string(dec.StackPointer()); !strings.Contains(at, "/schema/") {
			return Errorf(at, `has no value; give it one or remove it (in YAML, write the home folder as "~" in quotes)`)
		}
	}
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[Network]() {
		return `"none" or an object`
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "text, in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "an integer"
	}
}
