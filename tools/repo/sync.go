package main

import (
	"maps"
	"slices"

	"golang.org/x/mod/modfile"
)

// sync writes go.work, the chosen modules' go.mod and go.sum, and each door's targets.json.
func (r *repo) sync(chosen []*module) error {
	work, err := r.wantGoWork()
	if err != nil {
		return err
	}
	if err := r.write("go.work", work); err != nil {
		return err
	}
	// Tidying one module can raise a version that an earlier one shares.
	for settled := false; !settled; {
		before := r.versions()
		for _, m := range r.importedFirst(chosen) {
			if err := r.syncModule(m); err != nil {
				return err
			}
		}
		settled = maps.Equal(before, r.versions())
	}
	for _, door := range r.vocabularies() {
		targets, err := r.wantTargets(door)
		if err != nil {
			return err
		}
		if err := r.write(targetsPath(door), targets); err != nil {
			return err
		}
	}
	return nil
}

func (r *repo) importedFirst(chosen []*module) []*module {
	var order []*module
	for _, m := range append(r.reachable(chosen...), chosen...) {
		if slices.Contains(chosen, m) && !slices.Contains(order, m) {
			order = append(order, m)
		}
	}
	return order
}

func (r *repo) syncModule(m *module) error {
	text, err := r.wantGoMod(m)
	if err != nil {
		return err
	}
	if err := r.write(m.dir+"/go.mod", text); err != nil {
		return err
	}
	if err := r.tidy(m); err != nil {
		return err
	}
	return r.readGoMod(m)
}

// wantGoWork returns go.work with its go line, a use line per module and nothing else.
func (r *repo) wantGoWork() ([]byte, error) {
	text, err := r.read("go.work")
	if err != nil {
		return nil, err
	}
	old, err := modfile.ParseWork("go.work", text, nil)
	if err != nil {
		return nil, err
	}
	work := &modfile.WorkFile{Syntax: new(modfile.FileSyntax)}
	if old.Go != nil {
		if err := work.AddGoStmt(old.Go.Version); err != nil {
			return nil, err
		}
	}
	for _, m := range r.modules {
		work.AddNewUse("./"+m.dir, "")
	}
	return modfile.Format(work.Syntax), nil
}
