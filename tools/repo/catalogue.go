package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// cataloguePath is how level 3 learns of targets without importing them.
const cataloguePath = "packages/level/l3/catalogue.json"

type catalogue struct {
	PBP     int      `json:"pbp"`
	Targets []target `json:"targets"`
}

type target struct {
	Name    string      `json:"name"`
	Exec    string      `json:"exec"`
	Accepts policy.Hash `json:"accepts"`
	Emits   policy.Hash `json:"emits"`
	Mode    policy.Mode `json:"mode"`
}

func (r *repo) hasCatalogue() bool {
	_, err := os.Stat(r.abs(path.Dir(cataloguePath)))
	return !errors.Is(err, fs.ErrNotExist)
}

func (r *repo) wantCatalogue() ([]byte, error) {
	c := catalogue{PBP: policy.Version, Targets: []target{}}
	for _, m := range r.modules {
		if !m.isTarget() && (m.door() == "" || r.hasTargets(m)) { // a door without targets is its own
			continue
		}
		t := target{Name: "sharness." + strings.ReplaceAll(m.role(), "/", "."), Exec: m.exec(), Mode: policy.Live}
		if path.Base(m.dir) == "twin" {
			t.Mode = policy.Twin
		}
		var err error
		if t.Accepts, err = r.hash(m.dir + "/ACCEPTS.json"); err != nil {
			return nil, err
		}
		if t.Emits, err = r.hash(m.dir + "/EMITS.json"); err != nil {
			return nil, err
		}
		c.Targets = append(c.Targets, t)
	}
	slices.SortFunc(c.Targets, func(a, b target) int { return strings.Compare(a.Name, b.Name) })
	text, err := json.MarshalIndent(c, "", "  ")
	return append(text, '\n'), err
}

func (r *repo) hash(name string) (policy.Hash, error) {
	text, err := r.read(name)
	if err != nil {
		return "", err
	}
	hash, err := policy.HashJSON(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return hash, nil
}
