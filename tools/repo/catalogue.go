package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// targetsPath is how a door's vocabulary learns of its targets without importing them.
func targetsPath(door *module) string { return door.dir + "/rules/targets.json" }

// vocabularies returns the doors that have rules.
func (r *repo) vocabularies() (doors []*module) {
	for _, m := range r.modules {
		if _, err := os.Stat(r.abs(path.Dir(targetsPath(m)))); err == nil && m.door() != "" && !m.isTarget() {
			doors = append(doors, m)
		}
	}
	return doors
}

func (r *repo) wantTargets(door *module) ([]byte, error) {
	var targets []policy.Target
	for _, m := range r.modules {
		if m.door() != door.door() || !m.isTarget() && r.hasTargets(m) { // a door without targets is its own
			continue
		}
		t := policy.Target{Name: "sharness." + strings.ReplaceAll(m.role(), "/", "."), Exec: m.exec(), Mode: policy.Live}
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
		targets = append(targets, t)
	}
	slices.SortFunc(targets, func(a, b policy.Target) int { return strings.Compare(a.Name, b.Name) })
	text, err := json.MarshalIndent(targets, "", "  ")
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
