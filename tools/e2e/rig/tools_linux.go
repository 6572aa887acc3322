package rig

import (
	"os"
	"os/exec"
	"path/filepath"
)

// GoBuild builds one file into a program of the user's. It uses the cache of
// whoever runs the tests, since a new user's would have to be filled first.
func (w *World) GoBuild(program, source string) {
	w.t.Helper()
	cmd := exec.Command("go", "build", "-trimpath", "-o", w.Path(program), w.Path(source))
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v: %s", err, out)
	}
	w.must(os.Chown(w.Path(program), w.UID, w.GID))
}

// Adopt copies the named parts of a folder that only the tests can read to a place in the world.
func (w *World) Adopt(to, from string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		// Links cost nothing, but need one file system.
		source, target := filepath.Join(from, part), w.Mkdir(to)
		if exec.Command("cp", "-RLl", source, target).Run() != nil {
			removeAll(filepath.Join(target, part))
			w.must(exec.Command("cp", "-RL", source, target).Run())
		}
	}
}
