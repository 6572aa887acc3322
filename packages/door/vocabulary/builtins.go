package vocabulary

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const targetsFile = "targets.json"

// Targets returns the built-in catalogue, sorted by name.
func Targets(all policy.Vocabularies) (targets []policy.Target, _ error) {
	for _, v := range all {
		own, err := ReadBuiltin[[]policy.Target](nil, v.Definition().Data, targetsFile)
		if err != nil {
			return nil, err
		}
		targets = append(targets, own...)
	}
	slices.SortFunc(targets, func(a, b policy.Target) int { return strings.Compare(a.Name, b.Name) })
	return targets, nil
}

// Data returns this release's data of all the doors.
func Data(all policy.Vocabularies) (policy.Builtins, error) {
	files := policy.Builtins{}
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
	targets, err := Targets(all)
	if err == nil {
		files[policy.CatalogueFile], err = json.Marshal(catalogue{policy.Version, targets})
	}
	return files, err
}

// ReadBuiltin decodes a file of an earlier release or, if that is nil, of a door's
// data. A file that the release did not have yet is empty.
func ReadBuiltin[T any](release policy.Builtins, data fs.FS, name string) (content T, err error) {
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

type catalogue struct {
	PBP     int             `json:"pbp"`
	Targets []policy.Target `json:"targets"`
}

// ReadCatalogue reads {"pbp":1,"targets":[...]} from a JSON or YAML file.
func ReadCatalogue(path string, doors policy.Vocabularies) ([]policy.Target, error) {
	var file catalogue
	_, err := policy.ReadChecked(path, &file, doors)
	return file.Targets, err
}

// Check implements [policy.Checked].
func (f *catalogue) Check(c *policy.Checker) {
	c.Require(f.PBP == policy.Version, "/pbp", "must be 1")
	c.Require(f.Targets != nil, "/targets", "is required")
	c.Catalogue("/targets", f.Targets)
}
