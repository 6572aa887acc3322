package main

import "fmt"

// budgets are the most lines of Go that a module may have outside its tests, so that it can be read in a day.
var budgets = map[string]int{"launcher": 3500, "policy": 4500}

func (r *repo) checkBudget(m *module) []string {
	lines := 0
	for _, s := range m.sources {
		if file := r.files.File(s.syntax.FileStart); file != nil && !s.isTest() {
			lines += file.LineCount()
		}
	}
	if most, ok := budgets[m.role()]; ok && lines > most {
		return []string{fmt.Sprintf("%s: has %d lines outside its tests, and may have %d; move or delete code, and pack no lines", m.dir, lines, most)}
	}
	return nil
}
