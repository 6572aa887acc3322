package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	statusWords = []string{"measured", "runnable", "designed", "proposed", "planned"}
	word        = regexp.MustCompile(`[\w./-]*\w`)
	date        = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)
)

// checkReality holds a module's REALITY.md to what is in the module.
func (r *repo) checkReality(m *module) (problems []string) {
	name := m.dir + "/REALITY.md"
	text, err := r.read(name)
	gomod, modErr := r.readGoMod(m)
	if err != nil || modErr != nil {
		return nil // other checks report it
	}
	report := func(problem string) { problems = append(problems, name+": "+problem) }
	words := word.FindAllString(string(text), -1)
	for _, s := range m.sources {
		file := strings.TrimPrefix(s.name, m.dir+"/")
		byFolder := slices.Contains(words, path.Dir(file)) && slices.Contains(words, path.Base(file))
		if !s.isTest() && !slices.Contains(words, file) && !byFolder {
			report("does not name the file " + file)
		}
	}
	for _, req := range gomod.Require {
		short := strings.TrimPrefix(req.Mod.Path, modulePrefix)
		if !req.Indirect && !slices.ContainsFunc(words, func(w string) bool { return within(w, req.Mod.Path) || w == short }) {
			report("does not name the dependency " + short)
		}
	}
	for _, problem := range checkStatus(string(text)) {
		report(problem)
	}
	return problems
}

// checkStatus reads each "Status:" line and each table's Status column.
func checkStatus(text string) (problems []string) {
	claims := statusClaims(text)
	if claims == nil {
		return []string{`has neither a "Status:" line nor a Status column`}
	}
	for _, claim := range claims {
		switch status := strings.ToLower(word.FindString(claim)); {
		case !slices.Contains(statusWords, status):
			problems = append(problems, fmt.Sprintf("the status %q is not one of %s", status, strings.Join(statusWords, ", ")))
		case status == "measured" && !date.MatchString(text):
			problems = append(problems, `"measured" needs its method, machine and date (YYYY-MM-DD)`)
		}
	}
	return problems
}

func statusClaims(text string) (claims []string) {
	column := -1
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "|") {
			column = -1
			if _, claim, ok := strings.Cut(line, "Status:"); ok {
				claims = append(claims, claim)
			}
			continue
		}
		cells := strings.Split(strings.ReplaceAll(line, `\|`, ""), "|")
		if column < 0 {
			column = slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), "status") })
		} else if column < len(cells) && strings.Trim(cells[column], " :-") != "" {
			claims = append(claims, cells[column])
		}
	}
	return claims
}
