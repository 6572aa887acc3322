// Package places is the list of where people keep keys, settings and programs.
package places

import (
	_ "embed"
	"path/filepath"
	"strings"
)

//go:embed places.txt
var text string

// Kind is the first word of a line of places.txt, which says what each means.
type Kind string

// The kinds.
const (
	Secret          Kind = "secret"
	SecretName      Kind = "secret-name"
	SecretPattern   Kind = "secret-pattern"
	SecretVariable  Kind = "secret-variable"
	Broad           Kind = "broad"
	Trusted         Kind = "trusted"
	TrustedVariable Kind = "trusted-variable"
	Projects        Kind = "projects"
	Routine         Kind = "routine"
	System          Kind = "system"
	Remade          Kind = "remade"
)

// movedBy has the variable that moves each of XDG's folders.
var movedBy = map[string]string{"~/.config": "XDG_CONFIG_HOME", "~/.local/share": "XDG_DATA_HOME", "~/.cache": "XDG_CACHE_HOME"}

// Words returns a kind's entries as they are written.
func (k Kind) Words() (all []string) {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, string(k)+" "); ok {
			all = append(all, strings.Fields(rest)...)
		}
	}
	return all
}

// Paths returns a kind's paths, and where the caller's XDG variables move them.
func (k Kind) Paths(getenv func(string) string) (all []string) {
	for _, path := range k.Words() {
		all = append(all, path)
		for folder, variable := range movedBy {
			if rest, ok := strings.CutPrefix(path+"/", folder+"/"); ok && filepath.IsAbs(getenv(variable)) {
				all = append(all, filepath.Join(getenv(variable), rest))
			}
		}
	}
	return all
}

// Values returns the absolute paths in a kind's variables.
func (k Kind) Values(getenv func(string) string) (all []string) {
	for _, variable := range k.Words() {
		for _, path := range filepath.SplitList(getenv(variable)) {
			if filepath.IsAbs(path) {
				all = append(all, path)
			}
		}
	}
	return all
}
