package policy

import (
	"errors"
	"slices"
	"strings"
)

// Listed reports whether a list of variables, models or tools has name, or a
// prefix of it before a "*".
func Listed(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		prefix, open := strings.CutSuffix(entry, "*")
		return entry == name || open && strings.HasPrefix(name, prefix)
	})
}

// EnvValue returns the first value of name in a list of NAME=VALUE, or "".
func EnvValue(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// CheckListedName refuses what cannot be an entry of [Where.Names]: a name or a hash.
func CheckListedName(name string) error {
	if name != "*" && (len(name) > 256 || !ConsistsOf(strings.TrimSuffix(name, "*"), "._-:/@[]+")) {
		return errors.New(`must be a name, which may end in "*"`)
	}
	return nil
}
