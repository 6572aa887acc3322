package door

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/program"
	"github.com/sharness-ai/sharness-go/packages/door/release"
)

// startTarget hands this process over to a target's program, found beside this one
// or else on the PATH.
func startTarget(target string, args []string) error {
	name := ExecName(target)
	found, _ := program.Find(name, os.Getenv("PATH"), func(path string, _ bool) (string, error) { return path, nil })
	if found != "" {
		return replaceProcess(found, args)
	}
	hint := "put " + name + " beside this program or on the PATH; if the target is one of SHarness's own, run " + release.InstallCommand(name)
	return exit{exitNotInstalled, target + " is not installed", hint}
}
