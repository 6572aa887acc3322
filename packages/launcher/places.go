package launcher

import (
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/launcher/inputs"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// places returns where a node's program is looked for, in order: beside this
// binary, then in each absolute folder of PATH.
func (h Host) places(exec string) []string {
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

// Installed returns the program to start for a node, under the node's name, or
// "". It passes over any that an app could have written.
func (h Host) Installed(exec string) string {
	if h.Bundled(exec) {
		self, _ := os.Executable() // "" if it cannot be found
		return self
	}
	for _, place := range h.places(exec) {
		if p, err := h.Paths.Resolve(place); err == nil && filepath.Base(place) == exec && p.Mode.IsRegular() && p.Mode&0o111 != 0 && !h.Paths.Tainted(p.Real) {
			return p.Real
		}
	}
	return ""
}

// Getenv returns one of the caller's variables.
func (h Host) Getenv(name string) string { return policy.EnvValue(h.Env, name) }

// Inputs returns the guard of the files that the caller's policies are read from.
func (h Host) Inputs() inputs.Guard {
	return inputs.Guard{State: h.State, Paths: h.Paths, Own: h.trust}
}
