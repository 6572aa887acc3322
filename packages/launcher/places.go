package launcher

import (
	"os"
	"path/filepath"
	"strings"
)

// Places returns where a node's program is looked for, in order: beside this
// binary, then in each absolute folder of PATH.
func (h Host) Places(exec string) []string {
	var places []string
	if self, err := os.Executable(); err == nil {
		places = append(places, filepath.Join(filepath.Dir(self), exec))
	}
	for _, dir := range filepath.SplitList(h.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			places = append(places, filepath.Join(dir, exec))
		}
	}
	return places
}

// Getenv returns one of the caller's variables.
func (h Host) Getenv(name string) string {
	for _, entry := range h.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
