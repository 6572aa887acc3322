package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// ownSession returns the session folder of the sandbox that this runs in, or "".
// Some clients give their servers only a few variables. PATH is one of them, and
// in a sandbox it has the session folder's bin.
func ownSession() string {
	if dir := os.Getenv(wire.SessionEnv); dir != "" {
		return dir
	}
	for _, bin := range slices.Backward(filepath.SplitList(os.Getenv("PATH"))) {
		dir := filepath.Dir(bin)
		if filepath.IsAbs(bin) && exists(filepath.Join(dir, identity.CAFile)) && exists(filepath.Join(bin, program)) {
			return dir
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
