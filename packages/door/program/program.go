// Package program finds a node's program on this host.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Find returns the first program of a name that vet accepts, or "" with vet's last error, if any.
// It looks beside this binary, and then in each absolute folder of searchPath. A name with a
// slash is the one place to look.
//
// vet returns the path to use for a file that can be run. onPath says that only searchPath led to it.
func Find(name, searchPath string, vet func(path string, onPath bool) (string, error)) (string, error) {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates[0] = "" // LookPath finds nothing by that name
		if self, err := os.Executable(); err == nil {
			candidates[0] = filepath.Join(filepath.Dir(self), name)
		}
		for _, dir := range filepath.SplitList(searchPath) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	var refused error
	for i, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		path, refused = vet(path, i > 0)
		if refused == nil {
			return path, nil
		}
	}
	return "", refused
}
