package policy

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Builtins is the data that one release's compilers had built in: its profiles,
// presets, site groups and catalogue, each by the name of its file. Nil stands
// for this release's.
type Builtins map[string]jsontext.Value

// CatalogueFile is the entry of [Builtins] that lists every door's targets.
const CatalogueFile = "catalogue.json"

const targetsFile = "targets.json"

// Targets returns the built-in catalogue, sorted by name.
func (all Vocabularies) Targets() (targets []Target, _ error) {
	for _, v := range all {
		own, err := ReadBuiltin[[]Target](nil, v.Definition().Data, targetsFile)
		if err != nil {
			return nil, err
		}
		targets = append(targets, own...)
	}
	slices.SortFunc(targets, func(a, b Target) int { return strings.Compare(a.Name, b.Name) })
	return targets, nil
}

// Builtins returns this release's data of all the doors.
func (all Vocabularies) Builtins() (Builtins, error) {
	files := Builtins{}
	for _, v := range all {
		data := v.Definition().Data
		names, _ := fs.Glob(data, "*.json") // the pattern is well formed
		for _, name := range names {
			text, err := fs.ReadFile(data, name)
			if err != nil {
				return nil, err
			}
			files[name] = text
		}
	}
	delete(files, targetsFile)
	targets, err := all.Targets()
	if err == nil {
		files[CatalogueFile], err = json.Marshal(catalogueFile{Version, targets})
	}
	return files, err
}

// ReadBuiltin decodes a file of an earlier release or, if that is nil, of a door's
// data. A file that the release did not have yet is empty.
func ReadBuiltin[T any](release Builtins, data fs.FS, name string) (content T, err error) {
	text := release[name]
	if release == nil {
		text, err = fs.ReadFile(data, name)
	}
	if err == nil && text != nil {
		err = json.Unmarshal(text, &content)
	}
	if err != nil {
		return content, fmt.Errorf("the built-in %s: %w", name, err)
	}
	return content, nil
}
