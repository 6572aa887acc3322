package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
)

// stale returns what each generated file should hold, for those that hold something
// else: go.work, the chosen modules' go.mod and go.sum, and each door's targets.json.
func (r *repo) stale(chosen []*module) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	if files["go.work"], err = r.wantGoWork(); err != nil {
		return nil, err
	}
	for _, m := range chosen {
		if files[m.dir+"/go.mod"], files[m.dir+"/go.sum"], err = r.wantModule(m); err != nil {
			return nil, err
		}
	}
	for _, door := range r.vocabularies() {
		if files[targetsPath(door)], err = r.wantTargets(door); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(files, func(name string, want []byte) bool {
		got, _ := r.read(name) // a missing file is as good as an empty one
		return bytes.Equal(got, want)
	})
	return files, nil
}

// sync writes the stale files until there are none, since one go.mod can change what another needs.
func (r *repo) sync(chosen []*module) error {
	for {
		files, err := r.stale(chosen)
		for name, text := range files {
			err = errors.Join(err, os.WriteFile(r.abs(name), text, 0o644))
		}
		if err != nil || len(files) == 0 {
			return err
		}
	}
}

// wantGoWork returns go.work with its go line, a use line per module and nothing else.
func (r *repo) wantGoWork() ([]byte, error) {
	old, err := r.read("go.work")
	text := fmt.Appendf(nil, "%s\n\nuse (\n", regexp.MustCompile(`(?m)^go .*`).Find(old))
	for _, m := range r.modules {
		text = fmt.Appendf(text, "\t./%s\n", m.dir)
	}
	return append(text, ")\n"...), err
}
