package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

// The validator takes JSON as encoding/json decodes it, hence any.
type object = map[string]any

// objectsIn calls visit with every object in a value, but not within those whose keys are free.
func objectsIn(value any, visit func(object)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			objectsIn(item, visit)
		}
	case object:
		visit(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if named, ok := value[key].(object); ok && key == "subcommands" {
				objectsIn(slices.Collect(maps.Values(named)), visit)
			} else if !slices.Contains([]string{"schema", "resolve", "input"}, key) {
				objectsIn(value[key], visit)
			}
		}
	}
}

// validDocuments finds every document that the policy module accepts, in the vectors and beside them.
func validDocuments(t *testing.T) map[string]object {
	found := map[string]object{}
	for _, root := range []string{"../../vectors", "../../packages/level", "../../packages/policy/testdata"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			var file any
			if text, _ := os.ReadFile(path); filepath.Ext(path) == ".json" && json.Unmarshal(text, &file) == nil {
				objectsIn(file, func(o object) {
					text, _ := json.Marshal(o)
					if doc, err := policy.Parse("p.json", text, standard.Vocabularies()...); err == nil {
						found[fmt.Sprintf("level %d in %s, %.15s", doc.Level(), path, doc.Hash())] = o
					} else if filepath.Base(filepath.Dir(path)) == "profiles" && o["pbp"] != nil {
						found[path] = o
					}
				})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func TestTheEditorSchemaTakesTheVectorsAndRefusesEachMisspeltKey(t *testing.T) {
	text, err := editorSchema()
	var schema jsonschema.Schema
	if err != nil || json.Unmarshal(text, &schema) != nil {
		t.Fatal("no schema:", err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	documents, levels, misspelt := validDocuments(t), map[any]bool{}, 0
	documents["a door's rows"] = object{"pbp": 1, "id": "d", "rows": []any{object{"resource": "/", "op": "*", "where": object{"max_bytes": 1}}}}
	for name, doc := range documents {
		levels[doc["level"]] = true
		if resolved.Validate(doc) != nil {
			t.Errorf("%s: %v", name, resolved.Validate(doc))
			continue
		}
		tried := map[string]bool{}
		objectsIn(doc, func(o object) {
			keys := slices.Sorted(maps.Keys(o))
			if tried[fmt.Sprint(keys)] {
				return
			}
			tried[fmt.Sprint(keys)] = true
			for _, key := range keys {
				o[key+"z"] = o[key] // beside the right one, so that no required key is missed instead
				text, _ := json.Marshal(doc)
				if _, err := policy.Parse("p.json", text, standard.Vocabularies()...); err != nil && resolved.Validate(doc) == nil {
					t.Errorf("%s: the key %sz is accepted", name, key)
				}
				delete(o, key+"z")
				misspelt++
			}
		})
	}
	if len(levels) != 6 {
		t.Errorf("the vectors have the levels %v; want 1 to 5, and none", levels)
	}
	t.Logf("%d documents, %d misspelt keys", len(documents), misspelt)
}
